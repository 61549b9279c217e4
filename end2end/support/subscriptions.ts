// A hub that may send, and the servers on loopback that it sends to.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test as base } from ".";

export interface Endpoint {
  url: string;
  /** What it answers with. */
  status: number;
  received: { path?: string; headers: IncomingHttpHeaders; body: string }[];
}

function service(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set. Run this with SERVICES=smtp scripts/services.`);
  return value;
}

/** The subjects of the mail that has been sent to a domain. */
export async function subjectsAt(domain: string): Promise<string[]> {
  const lines = await readFile(join(service("MILLRACE_TEST_SMTP_MAIL"), domain), "utf8").catch(() => "");
  return lines
    .split("\n")
    .filter(Boolean)
    .map((line) => (JSON.parse(line) as { headers: { Subject: string } }).headers.Subject);
}

export const test = base.extend<{ endpoint: Endpoint }>({
  millrace: async ({ millrace }, use) => {
    const mail = ["--smtp-url", `smtp://127.0.0.1:${service("MILLRACE_TEST_SMTP")}`, "--mail-from", "hub@millrace.test"];
    await millrace.stop();
    await millrace.start([...mail, "--webhook-allow", "127.0.0.1"]);
    await use(millrace);
  },

  endpoint: async ({}, use) => {
    const endpoint: Endpoint = { url: "", status: 200, received: [] };
    const server = createServer((request, response) => {
      void text(request).then((body) => {
        endpoint.received.push({ path: request.url, headers: request.headers, body });
        response.writeHead(endpoint.status).end();
      });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    endpoint.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await use(endpoint);
    server.close().closeAllConnections();
  },
});
