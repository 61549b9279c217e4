//! Deleted pipelines and drafts can be restored for 30 days.

use futures_util::future::join_all;
use millrace_protocol::{Page, PipelineDetail, Restored, TrashEntry, Version};
use serde_json::{Value, json};

use crate::harness::{World, copying, eventually, on_every_database, sending, uploading};

const DAY_MILLIS: i64 = 24 * 3600 * 1000;

on_every_database!(
    a_deleted_pipeline_comes_back_whole,
    restoring_a_draft_over_a_newer_one_loses_neither,
    the_trash_is_searched_and_purged,
    secrets_are_held_until_upkeep_purges_after_thirty_days,
);

async fn a_deleted_pipeline_comes_back_whole(world: World) {
    let admin = &world.admin;
    let id = admin.published(&copying("First")).await;
    let route = format!("/pipelines/{id}");
    admin.revise(&id, &copying("Second")).await;
    admin.post(&format!("{route}/labels"), json!({"add": ["kept"]})).await.ok::<Value>();
    let (before, versions) = (admin.edit(&id, &copying("Third")).await, admin.versions(&id).await);
    admin.delete(&route).await.done();

    for reply in
        [admin.get(&route).await, admin.delete(&route).await, admin.save(&id, before.revision, &copying("x")).await]
    {
        reply.refused(404);
    }
    admin.post("/jobs", json!({"name": "Late", "pipeline": id})).await.refused(404);
    let entry = admin.trash().await.remove(0);
    assert_eq!((entry.name.as_str(), entry.is_draft, entry.version.as_deref()), ("Third", false, Some("2")));
    assert_eq!((entry.deleted_by.as_str(), entry.expires_at - entry.deleted_at), ("Administrator", 30 * DAY_MILLIS));

    let mut statuses: Vec<_> =
        join_all([(); 4].map(|()| admin.restore(&entry))).await.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 404, 404, 404]);
    assert_eq!(admin.pipeline(&id).await, PipelineDetail { revision: before.revision + 1, ..before });
    assert_eq!((admin.versions(&id).await, admin.trash().await), (versions, Vec::new()));
}

async fn restoring_a_draft_over_a_newer_one_loses_neither(world: World) {
    let admin = &world.admin;
    let id = admin.published(&copying("First")).await;
    let route = format!("/pipelines/{id}/draft");
    assert!(admin.delete(&route).await.refused(409).message.contains("no draft"));
    let older = admin.edit(&id, &copying("Older draft")).await;
    admin.delete(&route).await.done();
    let PipelineDetail { summary, document, .. } = admin.pipeline(&id).await;
    assert_eq!((summary.name.as_str(), summary.has_draft, document), ("First", false, copying("First")));
    admin.save(&id, older.revision, &copying("From a stale tab")).await.refused(409);

    admin.revise(&id, &copying("Second")).await;
    admin.edit(&id, &copying("Newer draft")).await;
    for (name, next_number, displaced) in [("Older draft", "1.1", "Newer draft"), ("Newer draft", "3", "Older draft")] {
        assert!(admin.restore(&admin.trash().await[0]).await.ok::<Restored>().replaced_draft);
        let detail = admin.pipeline(&id).await;
        assert_eq!((detail.document, detail.next_number.as_str()), (copying(name), next_number));
        assert_eq!(admin.trash().await.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>(), [displaced]);
    }

    admin.publish(&id).await.ok::<Version>();
    admin.delete(&format!("/pipelines/{id}")).await.done();
    let [whole, draft] = <[_; 2]>::try_from(admin.trash().await).unwrap();
    assert!(admin.restore(&draft).await.refused(409).message.contains("Restore that first"));
    admin.restore(&whole).await.ok::<Restored>();
    assert!(!admin.restore(&draft).await.ok::<Restored>().replaced_draft);
}

async fn the_trash_is_searched_and_purged(world: World) {
    let admin = &world.admin;
    let (id, fragment) = (admin.published(&copying("Copy")).await, admin.import(&sending("a.test", "x")).await);
    admin.post(&format!("/pipelines/{id}/labels"), json!({"add": ["gone"]})).await.ok::<Value>();
    admin.edit(&id, &copying("A copy's draft")).await;
    // The fragment has nothing but its draft, so it goes whole.
    for route in [format!("/pipelines/{id}/draft"), format!("/pipelines/{fragment}/draft"), format!("/pipelines/{id}")]
    {
        admin.delete(&route).await.done();
    }
    let table = [
        ("", "Copy, Send, A copy's draft"),
        ("sort=name", "A copy's draft, Copy, Send"),
        ("search=COPY&offset=1", "A copy's draft"),
        ("kind=fragment&is_draft=false", "Send"),
        ("is_draft=true", "A copy's draft"),
    ];
    for (query, expected) in table {
        let page: Page<TrashEntry> = admin.get(&format!("/trash?{query}")).await.ok();
        assert_eq!(page.items.into_iter().map(|entry| entry.name).collect::<Vec<_>>().join(", "), expected, "{query}");
    }

    let entries = admin.trash().await;
    for entry in &entries[..2] {
        admin.delete(&format!("/trash/{}", entry.id)).await.done();
    }
    admin.restore(&entries[2]).await.refused(404);
    for table in
        ["pipelines", "pipeline_versions", "pipeline_documents", "pipeline_labels", "pipeline_trash", "secret_holds"]
    {
        assert_eq!(world.database.column(table, "organization_id").await, [""; 0], "{table}");
    }
}

async fn secrets_are_held_until_upkeep_purges_after_thirty_days(world: World) {
    let mut ids = Vec::new();
    for (days, secret) in [(29, "recent"), (31, "expired")] {
        let whole = world.admin.import(&uploading(&format!("{secret} whole"))).await;
        let edited = world.admin.published(&copying("Edited")).await;
        world.admin.edit(&edited, &uploading(&format!("{secret} draft"))).await;
        for id in [whole, edited] {
            world.admin.delete(&format!("/pipelines/{id}/draft")).await.done();
            let age = days * DAY_MILLIS;
            world
                .database
                .execute(&format!(
                    "UPDATE pipeline_trash SET deleted_at = deleted_at - {age} WHERE pipeline_id = '{id}'"
                ))
                .await;
            ids.push(id);
        }
    }
    let world = world.restart().await;
    eventually("the expired entries to go", async || world.admin.trash().await.len() == 2).await;
    world.admin.get(&format!("/pipelines/{}", ids[2])).await.refused(404);
    assert_eq!(world.admin.pipeline(&ids[3]).await.document, copying("Edited"));

    world.database.execute("UPDATE secrets SET touched_at = 0").await;
    let world = world.restart().await;
    eventually("their secrets to go", async || world.database.column("secrets", "id").await.len() == 2).await;
    for entry in world.admin.trash().await {
        world.admin.restore(&entry).await.ok::<Restored>();
        // That would be refused if its secret were missing.
        world.admin.publish(&entry.pipeline).await.ok::<Version>();
    }
}
