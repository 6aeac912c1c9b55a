#include "model/quantity.h"

#include <cmath>
#include <cstdlib>
#include <limits>

#include "fuzz/targets.h"

namespace kubestow::fuzz {

void quantity(const std::string& bytes) {
  const std::optional<Quantity> parsed = Quantity::parse(bytes);
  if (!parsed) return;
  require(bytes.find_first_not_of(" +-.0123456789eEinumkKMGTP") == std::string::npos,
          "a quantity has no other characters");
  const std::int64_t thousandths = parsed->in_thousandths();
  if (std::abs(thousandths) == std::numeric_limits<std::int64_t>::max()) return;
  require(Quantity::parse(to_text(*parsed)) == parsed, "a quantity reads back as it is written");
  char* suffix = nullptr;
  const long double plain = 1000 * std::strtold(bytes.c_str(), &suffix);
  if (*suffix == '\0')
    require(std::abs(plain - thousandths) <= 1 + std::abs(plain) * 1e-17L,
            "a plain number has the value that strtold gives it");
}

}  // namespace kubestow::fuzz
