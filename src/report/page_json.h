#pragma once

#include "report/excerpt.h"
#include "report/json_document.h"
#include "report/page.h"

namespace kubestow::report {

// Adds the page's blocks to the data of the HTML report: `headline`, `sections`, and the `excerpts` that they
// cite, as html/report.d.ts declares them. Whole files are never added, as they may hold secrets.
void add_page(Document& document, const Page& page, const SourceTexts& texts);

}  // namespace kubestow::report
