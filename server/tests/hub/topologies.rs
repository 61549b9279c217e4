//! Topologies: their drafts and versions, what is proposed, and who sees what.

mod drawing;
mod sight;

use millrace_protocol::{
    BulkResult, Effect, Job, JobHealth, JobStatus, Page, Topology, TopologyMap, TopologySummary, TopologyVersion,
};
use serde_json::{Value, json};

use crate::harness::{Client, Reply, ScriptedEngine, World, moving, on_every_database, profile};

on_every_database!(
    a_draft_is_published_discarded_restored_and_deleted,
    editors_on_two_hubs_lose_nothing,
    its_jobs_start_downstream_first_and_show_their_counts,
);

/// A job for each name, which moves files from one folder to another.
async fn movers<const N: usize>(user: &Client, jobs: [(&str, &str, &str); N]) -> [String; N] {
    let (pipeline, mut ids) = (user.published(&moving("Move")).await, Vec::new());
    for (name, from, to) in jobs {
        let new = json!({"name": name, "pipeline": pipeline, "parameters": {"FOLDER": from, "TO": to}});
        ids.push(user.post("/jobs", new).await.ok::<Job>().id);
    }
    ids.try_into().unwrap()
}

async fn chain(user: &Client) -> [String; 2] {
    movers(user, [("Clean", "/in", "/mid/"), ("Load", "/mid", "/out")]).await
}

/// Gives its path.
async fn create(user: &Client, jobs: &[String]) -> String {
    let created: Topology = user.post("/topologies", json!({"name": "Orders", "jobs": jobs})).await.ok();
    format!("/topologies/{}", created.summary.id)
}

async fn edit(user: &Client, path: &str, edit: Value) -> Reply {
    user.post(&format!("{path}/draft"), json!({"edit": edit})).await
}

async fn publish(user: &Client, path: &str, message: &str) -> Reply {
    user.post(&format!("{path}/versions"), json!({"message": message})).await
}

/// Each as `FROM > TO`, by their names, in order.
fn links(map: &TopologyMap) -> Vec<String> {
    let name = |id| &map.node(id).unwrap().name;
    let mut links: Vec<_> = map.links.iter().map(|link| format!("{} > {}", name(&link.from), name(&link.to))).collect();
    links.sort();
    links
}

fn id_of(map: &TopologyMap, name: &str) -> String {
    map.nodes.iter().find(|node| node.name == name).unwrap().id.clone()
}

async fn a_draft_is_published_discarded_restored_and_deleted(world: World) {
    let (admin, [clean, load]) = (&world.admin, chain(&world.admin).await);
    let path = create(admin, std::slice::from_ref(&clean)).await;
    let shown = async |query: &str| admin.get(&format!("{path}{query}")).await;
    let discard = async || admin.delete(&format!("{path}/draft")).await;
    let with_load = async || admin.get(&format!("/topologies?job={load}")).await.ok::<Page<TopologySummary>>().total;
    assert!(discard().await.refused(409).message.contains("never been published"));
    assert_eq!(publish(admin, &path, " ").await.bad_field(), "message");
    assert_eq!(publish(admin, &path, "First").await.ok::<Topology>().version, Some(1));
    assert!(publish(admin, &path, "Again").await.refused(409).message.contains("Nothing has changed"));

    let add_load = json!({"type": "add_jobs", "jobs": [load]});
    let draft: Topology = edit(admin, &path, add_load.clone()).await.ok();
    assert_eq!(links(&draft.map), ["/in > Clean", "/mid > Load", "Clean > /mid", "Load > /out"]);
    assert_eq!((shown("").await.ok::<Topology>().map.nodes.len(), with_load().await), (3, 0));
    assert!(!discard().await.ok::<Topology>().summary.has_draft);
    assert_eq!(shown("?version=draft").await.ok::<Topology>().map.nodes.len(), 3);

    edit(admin, &path, add_load).await.ok::<Topology>();
    assert_eq!((publish(admin, &path, "Second").await.ok::<Topology>().summary.jobs, with_load().await), (2, 1));
    let first: Topology = shown("?version=1").await.ok();
    assert_eq!(edit(admin, &path, json!({"type": "restore", "version": 1})).await.ok::<Topology>().map, first.map);
    publish(admin, &path, "Back").await.ok::<Topology>();
    let history: Page<TopologyVersion> = shown("/versions").await.ok();
    let history: Vec<_> = history.items.iter().map(|one| (one.number, &*one.message, one.jobs)).collect();
    assert_eq!((history, with_load().await), (vec![(3, "Back", 1), (2, "Second", 2), (1, "First", 1)], 0));
    shown("?version=4").await.refused(404);
    assert_eq!(shown("?version=last").await.bad_field(), "version");

    assert_eq!(admin.put(&path, json!({"name": "Sales"})).await.ok::<Topology>().summary.name, "Sales");
    admin.delete(&path).await.done();
    shown("").await.refused(404);
    assert_eq!(admin.job(&clean).await.name, "Clean");
    let audit: Value = admin.get("/audit?subject=topology").await.ok();
    let actions: Vec<_> = audit["items"].as_array().unwrap().iter().rev().map(|entry| &entry["action"]).collect();
    let expected = "created published edited draft_discarded edited published edited published renamed deleted";
    assert_eq!(actions, expected.split(' ').collect::<Vec<_>>());
}

async fn editors_on_two_hubs_lose_nothing(world: World) {
    let (other_hub, path) = (world.beside("two").await, create(&world.admin, &[]).await);
    let (ann, bob) = (&world.admin, &other_hub.admin);
    let seen = ann.get(&path).await.ok::<Topology>().summary.revision;
    let add = async |user, name: &str| {
        for number in 1..=4 {
            edit(user, &path, json!({"type": "add_system", "name": format!("{name} {number}")})).await.ok::<Topology>();
        }
    };
    tokio::join!(add(ann, "Ann's"), add(bob, "Bob's"));
    let now: Topology = ann.get(&path).await.ok();
    assert_eq!((now.map.nodes.len(), now.summary.revision), (8, seen + 8));

    let rename = json!({"type": "rename", "system": now.map.nodes[0].id, "name": "Mine"});
    for stale in [
        ann.post(&format!("{path}/draft"), json!({"edit": rename, "revision": seen})).await,
        ann.post(&format!("{path}/versions"), json!({"message": "Unseen", "revision": seen})).await,
        ann.delete(&format!("{path}/draft?revision={seen}")).await,
    ] {
        assert_eq!(stale.refused(409).field.as_deref(), Some("revision"));
    }
    assert_eq!(ann.get(&path).await.ok::<Topology>(), now);
    other_hub.stop().await;
}

async fn its_jobs_start_downstream_first_and_show_their_counts(world: World) {
    let (admin, [clean, load]) = (&world.admin, chain(&world.admin).await);
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let path = create(admin, &[load.clone(), clean.clone()]).await;
    let act = async |verb: &str| {
        let results: Vec<BulkResult> = admin.post(&format!("{path}/{verb}"), Value::Null).await.ok();
        results.into_iter().map(|result| (result.job.id, result.effect)).collect::<Vec<_>>()
    };
    assert_eq!(act("start").await, [(load.clone(), Effect::Done), (clean.clone(), Effect::Done)]);
    let assignment = engine.given(&clean).await;
    engine.running(&assignment, 7).await;
    admin.revise(&admin.job(&clean).await.pipeline.id, &moving("Move on")).await;

    let health: Vec<JobHealth> = admin.get(&format!("{path}/health")).await.ok();
    let JobHealth { job, metrics, is_breached } = &health[0];
    assert_eq!((&job.id, job.status, metrics.counts.records.input), (&clean, JobStatus::Active, 7));
    assert!(job.newer_version.is_some() && !is_breached);
    assert_eq!(admin.get(&path).await.ok::<Topology>().summary.running, 2);
    assert_eq!(act("start").await, [(load.clone(), Effect::Unchanged), (clean.clone(), Effect::Unchanged)]);
    assert_eq!(act("stop").await, [(clean, Effect::Done), (load, Effect::Done)]);
}
