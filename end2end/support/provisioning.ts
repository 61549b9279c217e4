// Stands in for an agent and its cluster. It speaks the agent's protocol, and its Pods are real engines.

import type { Engine, Millrace } from "./millrace";

interface Workload {
  name: string;
  deployment: string;
  revision: number;
  spec: { image: string; labels: string[] };
  token: string;
  replicas: number;
  dismissed: string[];
}

interface Pod {
  name: string;
  workload: Workload;
  trouble: string | null;
  engine?: Engine;
}

export class FakeCluster {
  private pods: Pod[] = [];
  private made = 0;

  constructor(
    private readonly millrace: Millrace,
    public token: string,
  ) {}

  /** Reports its Pods, and then does as it is told. It has only the images named `millrace:…`. */
  async round(): Promise<void> {
    const deployments: Record<string, { pods: object[] }> = {};
    for (const { name, workload, trouble } of this.pods) {
      (deployments[workload.deployment] ??= { pods: [] }).pods.push({ name, revision: workload.revision, trouble });
    }
    const report = { instance: "one", profile: { version: "0.1.0", namespace: "millrace-engines" }, deployments };
    const { workloads } = await this.post<{ workloads: Workload[] }>("/agent-sync", this.token, report);

    const stays = (pod: Pod) => workloads.some((it) => it.name === pod.workload.name && !it.dismissed.includes(pod.name));
    for (const pod of this.pods.filter((pod) => !stays(pod))) await pod.engine?.stop();
    this.pods = this.pods.filter(stays);
    for (const workload of workloads) {
      const count = () => this.pods.filter((pod) => pod.workload.name === workload.name).length;
      while (count() < workload.replicas) this.pods.push(await this.start(workload));
    }
  }

  private async start(workload: Workload): Promise<Pod> {
    const [name, { image, labels }] = [`${workload.name}-pod${++this.made}`, workload.spec];
    if (!image.startsWith("millrace:")) return { name, workload, trouble: `ImagePullBackOff: Back-off pulling image "${image}"` };
    const { token } = await this.post<{ token: string }>("/enrolment", workload.token, { pod: name });
    return { name, workload, trouble: null, engine: await this.millrace.addEngine(name, { token, labels }) };
  }

  private async post<T>(path: string, token: string, body: object): Promise<T> {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await fetch(`${this.millrace.url}/api/v1${path}`, { method: "POST", headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path} answered ${response.status}`);
    return (await response.json()) as T;
  }
}
