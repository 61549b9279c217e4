//! What is proposed, what is downstream, and how a map keeps up with its jobs.

use millrace_model::{Position, STAGE_HEIGHT};
use millrace_protocol::{Job, Lineage, MapNodeType, Page, Topology, TopologyMap, TopologyProposal};
use serde_json::{Value, json};

use super::{chain, create, edit, id_of, links, movers};
use crate::harness::{Client, World, moving, using};

async fn reached(user: &Client, route: &str) -> Vec<String> {
    let lineage: Lineage = user.get(route).await.ok();
    lineage.reached.iter().map(|reached| format!("{} {}", reached.steps, reached.node.name)).collect()
}

async fn redirect(user: &Client, job: &str, from: &str, to: &str) {
    let edited = json!({"name": user.job(job).await.name, "parameters": {"FOLDER": from, "TO": to}});
    user.put(&format!("/jobs/{job}"), edited).await.ok::<Job>();
}

#[tokio::test]
async fn jobs_that_feed_each_other_are_proposed_together() {
    let world = World::new().await;
    let admin = &world.admin;
    let jobs =
        [("C", "/b", "/c/*-*"), ("B", "/a", "/b"), ("A", "/c", "/d"), ("Apart", "/a", "/d"), ("Own", "/x", "/x")];
    let ([c, b, a, ..], _) = (movers(admin, jobs).await, movers(admin, [("P", "/p", "/q"), ("Q", "/q", "/p")]).await);
    let path = create(admin, &[a, b, c]).await;
    let proposals = admin.get("/topology-proposals").await.ok::<Page<TopologyProposal>>().items;
    let [line, ring] = &proposals[..] else { panic!("{proposals:?}") };
    assert_eq!((&*line.name, &line.systems[..], line.drawn_in.len()), ("B to A", &["/b".into(), "/c".into()][..], 1));
    assert_eq!((ring.jobs.len(), ring.drawn_in.len()), (2, 0));

    assert_eq!(reached(admin, "/lineage?of=/a/").await, ["1 Apart", "1 B", "2 /b", "2 /d", "3 C", "4 /c", "5 A"]);
    assert_eq!(reached(admin, &format!("{path}/lineage?of=c&direction=upstream")).await, ["1 /b", "2 B", "3 /a"]);
    assert_eq!(reached(admin, "/lineage?of=P").await, ["1 /q", "2 Q", "3 /p", "4 P"]);
    admin.get("/lineage?of=nothing").await.refused(404);

    let chosen = json!({"jobs": ring.jobs.iter().map(|job| &job.id).collect::<Vec<_>>()});
    let map: TopologyMap = admin.post("/topology-proposals", chosen).await.ok();
    let mut columns: Vec<_> = map.nodes.iter().map(|node| node.at.x).collect();
    columns.sort_unstable();
    assert_eq!(columns, [0, 240, 480, 720], "a ring is laid out as a line");
}

#[tokio::test]
async fn a_fragment_s_stages_are_drawn_with_the_job_s_values() {
    let world = World::new().await;
    let mut fragment = moving("Drop");
    fragment.kind = millrace_model::PipelineKind::Fragment;
    fragment.stages.remove(0);
    fragment.stages[0].inputs.clear();
    fragment.parameters.shift_remove("FOLDER");
    let mut document = using("Outer", &fragment);
    document.parameters.insert("TO".to_owned(), "/default".to_owned());
    let new = json!({"name": "Job", "pipeline": world.admin.published(&document).await, "parameters": {"TO": "/own"}});
    let job: Job = world.admin.post("/jobs", new).await.ok();
    let map: TopologyMap = world.admin.post("/topology-proposals", json!({"jobs": [job.id]})).await.ok();
    assert_eq!(links(&map), ["/in > Job", "Job > /own"]);
    assert_eq!(map.links.iter().find(|link| link.from == job.id).unwrap().stages, ["write_write"]);
}

#[tokio::test]
async fn a_map_follows_its_jobs_and_keeps_what_was_done_by_hand() {
    let world = World::new().await;
    let admin = &world.admin;
    let [clean, load, send] =
        movers(admin, [("Clean", "/in", "/mid"), ("Load", "/mid", "/out"), ("Send", "/mnt/out", "/sent")]).await;
    let path = create(admin, &[load.clone(), send.clone()]).await;
    let apply = async |change: Value| edit(admin, &path, change).await.ok::<Topology>();
    let map = apply(json!({"type": "add_system", "name": "Dashboard"})).await.map;
    let [mid, out, mounted, sent, board] = ["/mid", "/out", "/mnt/out", "/sent", "Dashboard"].map(|it| id_of(&map, it));
    apply(json!({"type": "merge", "system": mounted, "into": out})).await;
    apply(json!({"type": "link", "from": out, "to": board})).await;
    apply(json!({"type": "rename", "system": mid, "name": "Staging"})).await;
    apply(json!({"type": "remove", "nodes": [sent]})).await;
    apply(json!({"type": "move", "node": load, "to": {"left": 8, "top": 900}})).await;

    let grown = apply(json!({"type": "add_jobs", "jobs": [clean]})).await;
    let kept = ["/in > Clean", "/out > Dashboard", "/out > Send", "Clean > Staging", "Load > /out", "Staging > Load"];
    assert_eq!((links(&grown.map), grown.mismatches), (kept.map(String::from).into(), Vec::new()));
    assert_eq!(grown.map.node(&load).unwrap().at, Position { x: 8, y: 900 });
    assert!(grown.map.node(&clean).unwrap().at.y > 900 + STAGE_HEIGHT);
    assert_eq!(reached(admin, &format!("{path}/lineage?of={load}")).await, ["1 /out", "2 Send", "2 Dashboard"]);

    redirect(admin, &clean, "/new", "/mid").await;
    admin.delete(&format!("/jobs/{send}")).await.done();
    let stale: Topology = admin.get(&path).await.ok();
    let told = [
        "One of its jobs was deleted.",
        "“Clean” no longer reads “/in”.",
        "“Clean” reads “/new”, which the map does not show.",
    ];
    assert_eq!(stale.mismatches, told);
    assert_eq!(stale.map.node(&send).unwrap().node_type, MapNodeType::DeletedJob);
    let mended = apply(json!({"type": "match"})).await;
    assert_eq!(
        links(&mended.map),
        ["/new > Clean", "/out > Dashboard", "Clean > Staging", "Load > /out", "Staging > Load"]
    );
    assert_eq!((mended.map.nodes.len(), mended.mismatches.len()), (6, 0));

    let unlinked = apply(json!({"type": "unlink", "from": clean, "to": mid})).await;
    assert_eq!((unlinked.map.links.len(), unlinked.mismatches.len()), (4, 0));
    apply(json!({"type": "remove", "nodes": [clean]})).await;
    apply(json!({"type": "add_jobs", "jobs": [clean]})).await;
    let arranged = apply(json!({"type": "arrange"})).await.map;
    assert_eq!((links(&arranged), arranged.node(&load).unwrap().at), (links(&mended.map), Position { x: 720, y: 0 }));
}

#[tokio::test]
async fn a_bad_edit_names_its_field_and_changes_nothing() {
    let world = World::new().await;
    let (admin, jobs) = (&world.admin, chain(&world.admin).await);
    let path = create(admin, &jobs).await;
    let before: Topology = admin.get(&path).await.ok();
    let (job, mid, many) = (&jobs[0], id_of(&before.map, "/mid"), Vec::from_iter((0..200).map(|at| at.to_string())));
    for (change, field) in [
        (json!({"type": "add_jobs", "jobs": [job, "none\u{0}"]}), "edit.jobs[1]"),
        (json!({"type": "add_jobs", "jobs": [mid]}), "edit.jobs[0]"),
        (json!({"type": "add_jobs", "jobs": many}), "edit.jobs"),
        (json!({"type": "add_system", "name": " "}), "edit.name"),
        (json!({"type": "remove", "nodes": [job, "none"]}), "edit.nodes"),
        (json!({"type": "link", "from": mid, "to": mid}), "edit.to"),
        (json!({"type": "unlink", "from": "none", "to": mid}), "edit.from"),
        (json!({"type": "merge", "system": mid, "into": job}), "edit.into"),
        (json!({"type": "rename", "system": job, "name": "Other"}), "edit.system"),
        (json!({"type": "move", "node": job, "to": {"left": 0, "top": i32::MIN}}), "edit.to"),
    ] {
        assert_eq!(edit(admin, &path, change).await.bad_field(), field);
    }
    assert_eq!(admin.get(&path).await.ok::<Topology>(), before);
}
