//! Every operation in the OpenAPI document, tried by each kind of caller who must not get through.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::Value;

use super::needs::Needs::{self, *};
use super::needs::TABLE;
use super::things::{MARK, Things, short};
use crate::harness::{Client, Person, World};
use crate::http::{openapi, operations};

const ALL_BUT_ADMINISTRATOR: &[&str] = &[
    "pipeline_editor",
    "connection_editor",
    "job_operator",
    "scheduler_operator",
    "engine_administrator",
    "topology_editor",
    "notification_user",
    "reporting_operator",
    "provisioning_operator",
];

#[derive(Clone, Copy, Debug)]
enum Who {
    Stranger,
    /// The administrator of another organization.
    Outsider,
    /// Has every permission, and no role.
    Roleless,
    /// Has every role but an administrator's, and no permission.
    Unshared,
    /// As `Unshared`, and may read and write.
    Writer,
    /// As `Unshared`, and may read and execute.
    Executor,
}

enum Expect {
    Status(u16),
    /// An answer that tells nothing of what is not theirs.
    Nothing,
    /// They get through, which shows that the others were not refused for some other reason.
    Success,
    /// It would change the things.
    Untried,
}

fn expectation(who: Who, needs: Needs, operation: &str) -> Expect {
    use Expect::*;
    match (who, needs) {
        (_, Nobody) => Untried,
        (Who::Stranger, _) => Status(401),
        (_, MachineToken | SystemAdministrator) => Status(403),
        (_, ItsUser) => Status(404),
        _ if operation == "DELETE /session" => Untried,
        // It names a job in its query.
        (Who::Outsider | Who::Unshared, _) if operation == "GET /lineage" => Status(404),
        (Who::Outsider, Administrator) if operation.contains("{id}") => Status(404),
        (Who::Outsider, Administrator) | (Who::Outsider | Who::Unshared, SomeRole | AnyUser) => Nothing,
        (Who::Roleless, AnyUser) => Nothing,
        (_, Administrator) => Status(403),
        (Who::Outsider | Who::Unshared, _) => Status(404),
        // These routes are for things of several kinds, so they have no one role to ask for.
        (Who::Roleless, _) if ["/sharing/", "/alerts/", "/deliveries/"].iter().any(|part| operation.contains(part)) => {
            Status(404)
        }
        (Who::Roleless, _) | (Who::Writer, Execute) | (Who::Executor, Write) | (_, Ownership) => Status(403),
        (_, Read) => Success,
        (Who::Writer | Who::Executor, _) => Untried,
    }
}

/// A socket that opens counts as 200.
async fn call(client: &Client, method: &Method, path: &str, body: Value) -> (u16, String) {
    if path.ends_with("/live") {
        return (client.open(short(path)).await.err().unwrap_or(200), String::new());
    }
    let body = if method == Method::GET { Vec::new() } else { body.to_string().into() };
    let reply = client.send(method.clone(), path, body).await;
    (reply.status, reply.text)
}

#[tokio::test]
async fn every_operation_is_refused_to_whoever_lacks_what_it_needs() {
    let world = World::new().await;
    let document = openapi(&world).await;
    let documented: BTreeSet<_> =
        operations(&document).iter().map(|(method, path, _)| format!("{method} {}", short(path))).collect();
    let table: Vec<_> = TABLE.iter().flat_map(|(needs, all)| all.split(", ").map(|one| (one, *needs))).collect();
    let known: BTreeSet<_> = table.iter().map(|(operation, _)| (*operation).to_owned()).collect();
    assert_eq!(Vec::from_iter(documented.symmetric_difference(&known)), [""; 0], "the table and the document differ");

    let mut things = Things::create(&world).await;
    let (outsider, roleless) = (world.outsider().await, world.person("Roleless", &[]).await);
    let mut capable: Vec<Person> = Vec::new();
    for name in ["Unshared", "Writer", "Executor"] {
        capable.push(world.person(name, ALL_BUT_ADMINISTRATOR).await);
    }
    let shares = [(&roleless.id, "write execute"), (&capable[1].id, "write"), (&capable[2].id, "execute")];
    things.share(&world.admin, &shares).await;

    let (stranger, mut faults) = (world.stranger(), Vec::new());
    let callers: [(Who, &Client); 6] = [
        (Who::Stranger, &stranger),
        (Who::Outsider, &outsider),
        (Who::Roleless, &roleless),
        (Who::Unshared, &capable[0]),
        (Who::Writer, &capable[1]),
        (Who::Executor, &capable[2]),
    ];
    for (method, template, _) in operations(&document) {
        let operation = format!("{method} {}", short(template));
        let needs = table.iter().find(|(own, _)| *own == operation).unwrap().1;
        for (who, client) in callers {
            let expected = expectation(who, needs, &operation);
            if matches!(expected, Expect::Untried) {
                continue;
            }
            let (status, text) = call(client, &method, &things.fill(template), things.body(&operation)).await;
            let is_right = match expected {
                Expect::Status(expected) => status == expected && !text.contains(MARK),
                Expect::Nothing => [200, 400].contains(&status) && !text.contains(MARK),
                _ => status == 200,
            };
            faults.extend((!is_right).then(|| format!("{operation} as {who:?}: {status} {text}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
