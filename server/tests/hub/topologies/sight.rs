//! What a map tells those who may not read all that is on it.

use millrace_model::connection::reference;
use millrace_protocol::{BulkResult, Connection, Effect, Job, JobStatus, MapNodeType, Topology, TopologyMap};
use serde_json::{Value, json};

use super::{create, edit, id_of, links, movers};
use crate::harness::{World, connecting, on_every_database, server};

on_every_database!(a_job_that_is_not_shared_gives_nothing_away);

async fn a_job_that_is_not_shared_gives_nothing_away(world: World) {
    let (admin, ann) =
        (&world.admin, world.person("Ann", &["topology_editor", "job_operator", "pipeline_editor"]).await);
    let [hidden] = movers(admin, [("Secret job", "/secret", "/mid")]).await;
    let [own] = movers(&ann, [("Load", "/mid", "/out")]).await;
    let path = create(admin, &[hidden.clone(), own.clone()]).await;
    ann.get(&path).await.refused(404);
    admin.share(path.trim_start_matches("/topologies/"), &[(&ann.id, "write execute")]).await;

    let seen: Topology = ann.get(&path).await.ok();
    assert_eq!(links(&seen.map), ["/mid > Load", "A job > /mid", "A system > A job", "Load > /out"]);
    assert_eq!((seen.map.node(&hidden).unwrap().node_type, seen.mismatches.len()), (MapNodeType::HiddenJob, 0));
    let (unknown, out) = (id_of(&seen.map, "A system"), id_of(&seen.map, "/out"));
    edit(&ann, &path, json!({"type": "merge", "system": out, "into": unknown})).await.refused(403);
    let started = ann.post(&format!("{path}/start"), Value::Null).await;
    let effects = serde_json::from_str::<Vec<BulkResult>>(&started.text).unwrap().into_iter().map(|it| it.effect);
    assert_eq!(effects.collect::<Vec<_>>(), [Effect::Done, Effect::Refused]);
    assert_eq!(admin.job(&hidden).await.status, JobStatus::Inactive);
    for reply in [
        started,
        ann.get(&format!("{path}/health")).await,
        ann.get(&format!("{path}/lineage?of={own}&direction=upstream")).await,
        ann.get(&format!("/lineage?of={own}&direction=upstream")).await,
        ann.get("/topology-proposals").await,
        edit(&ann, &path, json!({"type": "match"})).await,
        edit(&ann, &path, json!({"type": "link", "from": unknown, "to": own})).await,
    ] {
        assert!(reply.status == 200 && !reply.text.to_lowercase().contains("secret"), "{}", reply.text);
    }
    assert!(links(&admin.get(&path).await.ok::<Topology>().map).contains(&"/secret > Secret job".to_owned()));
    assert!(!edit(&ann, &path, json!({"type": "remove", "nodes": [hidden]})).await.text.contains("secret"));
    assert_eq!(edit(&ann, &path, json!({"type": "add_jobs", "jobs": [hidden]})).await.bad_field(), "edit.jobs[0]");
    ann.get(&format!("{path}/lineage?of=/secret")).await.refused(404);
}

#[tokio::test]
async fn a_connection_is_named_and_its_values_are_not_shown() {
    let world = World::new().await;
    let (admin, ann) = (&world.admin, world.person("Ann", &["topology_user", "job_viewer"]).await);
    let connection: Connection = admin.post("/connections", server("Sales", "db.test", "s3cret")).await.ok();
    let pipeline = admin.published(&connecting("Load", &reference(&connection.id))).await;
    let job: Job = admin.post("/jobs", json!({"name": "Load", "pipeline": pipeline})).await.ok();
    admin.share(&job.id, &[(&ann.id, "read")]).await;
    for (user, detail) in [(admin, "Server · Sales"), (&ann, "Server · A connection that was not shared")] {
        let map: TopologyMap = user.post("/topology-proposals", json!({"jobs": [job.id]})).await.ok();
        assert_eq!(map.node(&id_of(&map, "rows")).unwrap().detail, detail);
    }
}
