//! Searching, filtering, sorting and paging pipelines, and their labels.

use std::collections::HashSet;

use futures_util::future::join_all;
use millrace_model::Pipeline;
use millrace_protocol::{Page, PipelineSummary};
use serde_json::{Value, json};

use crate::harness::{World, copying, on_every_database, sending};

on_every_database!(
    search_ignores_case_and_takes_wildcards_literally,
    filters_combine_with_each_order,
    labels_are_added_and_removed_without_disturbing_others,
    five_thousand_pipelines_page_without_gaps_or_repeats,
);

async fn search_ignores_case_and_takes_wildcards_literally(world: World) {
    for name in ["ÜBER taxi", "uber Taxi", "100% a_b!", r"back\slash"] {
        world.admin.import(&copying(name)).await;
    }
    let found = async |query: &str| {
        let page: Page<PipelineSummary> = world.admin.get(&format!("/pipelines?{query}")).await.ok();
        (page.items.into_iter().map(|item| item.name).collect::<Vec<_>>().join(", "), page.total)
    };
    let table = [
        ("search=TAXI", "uber Taxi, ÜBER taxi", 2),
        ("search=über", "ÜBER taxi", 1),
        ("search=%25", "100% a_b!", 1),
        ("search=_b!", "100% a_b!", 1),
        ("search=%5C", r"back\slash", 1),
        ("search='--", "", 0),
        ("offset=1&limit=2", "100% a_b!, uber Taxi", 4),
        ("offset=4294967295", "", 4),
    ];
    for (query, names, total) in table {
        assert_eq!(found(query).await, (names.to_owned(), total), "{query}");
    }
}

async fn filters_combine_with_each_order(world: World) {
    let admin = &world.admin;
    let cherry = admin.published(&copying("cherry")).await;
    admin
        .post("/pipelines", json!({"name": "Damson", "engine_type": "transformer", "labels": ["red"]}))
        .await
        .ok::<Value>();
    let apple = admin.published(&copying("apple")).await;
    admin.published(&Pipeline { name: "Banana".to_owned(), ..sending("a.test", "x") }).await;
    admin.edit(&apple, &Pipeline { description: "Edited".to_owned(), ..copying("apple") }).await;
    admin.post(&format!("/pipelines/{cherry}/labels"), json!({"add": ["red", "Stone"]})).await.ok::<Value>();
    let deleted: Value = admin.post("/pipelines", json!({"name": "Elder", "labels": ["red", "gone"]})).await.ok();
    admin.delete(&format!("/pipelines/{}", deleted["summary"]["id"].as_str().unwrap())).await.done();

    let table = [
        ("", "apple Banana Damson cherry"),
        ("sort=updated", "cherry Damson Banana apple"),
        ("sort=name", "apple Banana cherry Damson"),
        ("sort=name&descending=true&offset=1&limit=2", "cherry Banana"),
        ("sort=stages", "Damson Banana cherry apple"),
        ("kind=fragment", "Banana"),
        ("kind=pipeline&published=true", "apple cherry"),
        ("published=false", "Damson"),
        ("has_draft=true", "apple Damson"),
        ("engine_type=transformer", "Damson"),
        ("label=red&sort=name", "cherry Damson"),
        ("label=red&engine_type=collector&search=ERR", "cherry"),
        ("label=Red", ""),
    ];
    for (query, expected) in table {
        let page: Page<PipelineSummary> = admin.get(&format!("/pipelines?{query}")).await.ok();
        assert_eq!(page.items.into_iter().map(|item| item.name).collect::<Vec<_>>().join(" "), expected, "{query}");
    }
    assert!(admin.get("/pipelines?sort=colour").await.refused(400).message.contains("`name`"));
    assert_eq!(admin.get("/pipelines/labels").await.ok::<Vec<String>>(), ["red", "Stone"]);
    assert_eq!(admin.get("/pipelines/labels?kind=fragment").await.ok::<Vec<String>>(), [""; 0]);
}

async fn labels_are_added_and_removed_without_disturbing_others(world: World) {
    let (admin, id) = (&world.admin, world.admin.published(&copying("Labelled")).await);
    let (route, before) = (format!("/pipelines/{id}/labels"), admin.pipeline(&id).await);
    join_all(["c", " a ", "B", "a"].map(|label| admin.post(&route, json!({"add": [label]})))).await;
    assert_eq!(admin.pipeline(&id).await.summary.labels, ["a", "B", "c"]);
    let changed: PipelineSummary = admin.post(&route, json!({"add": ["b"], "remove": ["c", "absent"]})).await.ok();
    assert_eq!(changed.labels, ["a", "B", "b"]);

    let many: Vec<_> = (0..98).map(|at| format!("label {at}")).collect();
    assert!(admin.post(&route, json!({"add": many})).await.refused(400).message.contains("at most 100"));
    assert_eq!(admin.post(&route, json!({"add": [" "]})).await.bad_field(), "labels");
    let after = admin.pipeline(&id).await;
    assert_eq!(
        (after.revision, after.summary.has_draft, after.summary.labels),
        (before.revision, false, changed.labels)
    );
}

async fn five_thousand_pipelines_page_without_gaps_or_repeats(world: World) {
    const SAME: &str = "organization_id, stamp, kind, name, folded_name, description, engine_type, stage_count, revision, \
                        version_count, numbering, has_draft, is_sample, in_trash, updated_at, updated_by";
    world.admin.import(&copying("Twin")).await;
    let numbers = (0..50).map(|at| format!("SELECT {at} AS n")).collect::<Vec<_>>().join(" UNION ALL ");
    let id = format!("CONCAT('{}', 10000 + a.n * 100 + b.n * 2 + c.n)", "0".repeat(27));
    let copies =
        format!("SELECT {id}, {SAME} FROM pipelines, ({numbers}) a, ({numbers}) b, ({numbers}) c WHERE c.n < 2");
    world.database.execute(&format!("INSERT INTO pipelines (id, {SAME}) {copies}")).await;
    let labels = "SELECT id, organization_id, 'copy' FROM pipelines WHERE id LIKE '0000%'";
    world
        .database
        .execute(&format!("INSERT INTO pipeline_labels (pipeline_id, organization_id, label) {labels}"))
        .await;

    // They all tie on the name.
    let mut seen = HashSet::new();
    for offset in (0..5000).step_by(500) {
        let route = format!("/pipelines?label=copy&search=twin&sort=name&limit=9999&offset={offset}");
        let page: Page<PipelineSummary> = world.admin.get(&route).await.ok();
        assert_eq!((page.total, page.items.len()), (5000, 500));
        seen.extend(page.items.into_iter().map(|item| item.id));
    }
    assert_eq!(seen.len(), 5000);
}
