// What html.cc and picture.cc write into the page.

type Fate = "running" | "placed" | "leaving";
type PodRow = [workload: number, name: string, fate: Fate];
type ZoneCounts = Record<string, number>;

interface NodeRow {
  name: string;
  zone: string;
  state: "" | "new" | "removed" | "cordoned";
  note: string;
  pods: PodRow[];
}

interface Blocker {
  rule: string;
  detail: string;
  file?: string;
  line?: number;
}

interface Step {
  action: string;
  text: string;
  node: string | null;
  zones: ZoneCounts;
  updated: ZoneCounts;
  pending: number;
  message?: string;
  // The nodes on which the workload's pods have changed since the step before.
  changes: { node: string; zone: string; replicas: number; updated: number }[];
}

interface Verdict {
  workload: string;
  scenario: string;
  property: string;
  holds: "always" | "unknown" | "sometimes" | "never";
  replicas: number;
  size: "current" | "min" | "max" | "asked";
  runs?: { total: number; held: number };
  basis: string;
  blockers: Blocker[];
  trace: Step[];
}

interface Finding {
  code: string;
  severity: "note" | "warning" | "error";
  workload: string;
  file: string | null;
  line: number;
  message: string;
  consequence: string;
  advice: string;
  verdict?: Verdict;
}

interface Subnet {
  name: string;
  zone: string;
  size: number | null;
  availableBefore: number;
  availableAfter: number;
  morePods?: number;
}

interface KubestowReport {
  kind: string;
  headline: string;
  isGoodNews: boolean;
  nodes: NodeRow[];
  workloads: { name: string; unplaced: number }[];
  subnets: Subnet[];
  pending?: { workload: string; pods: number; message: string; blockers: Blocker[] }[];
  findings?: Finding[];
  sources?: { file: string; uri: string | null; lines: [number, string][] }[];
  verdicts?: Verdict[];
  shortfalls?: string[];
  upgrades?: { group: string; finishes: string; text: string }[];
  remedies?: { workload: string; text: string }[];
  warnings: string[];
}

// How the map shows one workload.
interface Spotlight {
  workload: string;
  replicas: Map<string, { replicas: number; updated: number }>; // by node
  isTrace: boolean; // then these stand in for the workload's pods of the input
  closed: Map<string, string>; // "lost" or "draining", by node
  touched: string | null;
}
