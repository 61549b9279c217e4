// What stands between a browser and its servers in the field: TLS with a home-made certificate, and old engines.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { type AddressInfo, connect, type Socket } from "node:net";
import { join } from "node:path";
import { createServer, type Server } from "node:tls";
import type { Millrace } from "./millrace";
import { freePort } from "./process";

/** Ends TLS, with a self-signed certificate, in front of one loopback port. */
export class SecureProxy {
  private target = 0;
  private readonly sockets: Socket[] = [];

  private constructor(private readonly server: Server) {
    server.on("secureConnection", (outer: Socket) => {
      const inner = connect(this.target, "127.0.0.1");
      this.sockets.push(outer, inner);
      outer.on("error", () => inner.destroy());
      inner.on("error", () => outer.destroy());
      outer.pipe(inner).pipe(outer);
    });
  }

  static async start(folder: string): Promise<SecureProxy> {
    const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
    const kind = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=127.0.0.1";
    execFileSync("openssl", [...kind.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
    const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }).listen(0, "127.0.0.1");
    await once(server, "listening");
    return new SecureProxy(server);
  }

  /** Gives the origin under which the port is then served. */
  serve(port: number): string {
    this.target = port;
    return `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}

/** Registers an engine that says hello and no more, since no older release is at hand to run. */
export async function announceEngine(millrace: Millrace, about: { name: string; version: string }): Promise<void> {
  const { token } = await millrace.api<{ token: string }>("POST", "/tokens", { name: about.name, kind: "engine" });
  const headers = {
    authorization: `Bearer ${token}`,
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": Buffer.alloc(16).toString("base64"),
  };
  const opening = request(`${millrace.url}/api/v1/link`, { headers }).end();
  const [, socket] = (await once(opening, "upgrade")) as [unknown, Socket];
  const profile = { ...about, public_url: `http://127.0.0.1:${await freePort()}`, labels: [], libraries: [] };
  const hello = Buffer.from(JSON.stringify({ type: "hello", body: { protocol: 1, instance: about.name, profile } }));
  // One text frame, with a 16-bit length and a mask of zeros.
  socket.write(Buffer.concat([Buffer.from([0x81, 0xfe, hello.length >> 8, hello.length & 0xff, 0, 0, 0, 0]), hello]));
  await once(socket, "data");
  socket.destroy();
}
