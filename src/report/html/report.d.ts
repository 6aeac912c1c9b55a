// What html.cc, page_json.cc and picture.cc write into the page.

type Fate = "running" | "placed" | "leaving";
// `workload` is an index into KubestowReport.workloads, and `requests` one into KubestowReport.requests.
type PodRow = [workload: number, name: string, fate: Fate, requests: number];
// Amounts in the order of KubestowReport.resources. CPU is in millicores. Zeros at the end may be left out.
type Amounts = number[];

interface NodeRow {
  name: string;
  zone: string;
  state: string; // such as "new", "removed" or "cordoned"; empty for an ordinary node
  notes: string[];
  allocatable: Amounts;
  pods: PodRow[];
}

interface Span {
  text: string;
  tone?: string;
  excerpt?: number; // an index into KubestowReport.excerpts
  gauge?: [used: number, planned: number, whole: number];
}

interface TableBlock {
  rows: Span[][];
  columns: number; // how many spans of a row are cells of their own; the others share the last cell
  summary: string; // if it is not empty, the table is folded away under it
}

type Block = { line: Span[] } | { excerpt: number } | TableBlock;

interface Step {
  action: string;
  text: string;
  node: string;
  pending: number;
  // Both lists have only the nodes that differ from the step before.
  pods: [node: string, replicas: number, updated: number][];
  nodes: [node: string, zone: string, state: string, allocatable: Record<string, number>][];
}

interface Trace {
  workload: string;
  scenario: string;
  property: string;
  holds: string;
  steps: Step[];
  reasons: Span[][];
}

interface Entry {
  facets: Record<string, string>;
  blocks: Block[];
  trace?: Trace;
}

interface Section {
  title: string;
  blocks: Block[];
  entries: Entry[];
}

interface Excerpt {
  file: string;
  uri: string | null;
  line: number;
  lines: [number, string][];
}

interface KubestowReport {
  kind: string;
  passes: boolean;
  version: string;
  headline: Span[];
  sections: Section[];
  excerpts: Excerpt[];
  resources: string[]; // begins with cpu, memory and pods
  requests: Amounts[];
  nodes: NodeRow[];
  workloads: { name: string; pending: number; requests: number }[];
}

// What a name or a button anywhere on the page can ask for.
interface Actions {
  pickWorkload(name: string): void;
  pickNode(name: string): void;
  play(trace: Trace): void;
}
