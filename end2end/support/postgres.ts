// A schema and a role for one test, on the PostgreSQL that scripts/services starts.

import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";

export class Postgres {
  /** Its schema has the same name. */
  readonly user = `r${randomInt(1e12)}`;
  readonly password = "the database's own pa$$word";
  private readonly server = process.env.MILLRACE_TEST_POSTGRES ?? "";

  constructor(statements: string) {
    if (!this.server) throw new Error("This test needs PostgreSQL. Run it with scripts/test browser.");
    const password = this.password.replaceAll("'", "''");
    this.psql(`CREATE ROLE ${this.user} LOGIN PASSWORD '${password}' IN ROLE with_password`);
    this.psql(`CREATE SCHEMA AUTHORIZATION ${this.user}`);
    this.run(statements);
  }

  get url(): string {
    return this.server.replace("millrace@", "");
  }

  /** Gives the last statement's rows, as psql prints them. */
  run(statements: string): string {
    return this.psql(`SET ROLE ${this.user}; ${statements}`);
  }

  private psql(statements: string): string {
    return execFileSync("psql", ["-qXAt", this.server, "-c", statements], { encoding: "utf8" }).trim();
  }
}
