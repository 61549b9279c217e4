//! Earlier versions, boxes and drafts.

use millrace_model::Pipeline;
use millrace_protocol::estate::{Estate, EstateWish, PulledEstate};
use serde_json::json;

use super::{actions, differences, pipeline, step, wish};
use crate::harness::{World, copying, moving, on_every_database, sending, using};

on_every_database!(jobs_and_boxes_stay_on_earlier_versions_on_any_hub, no_draft_is_lost);

fn sender(folder: &str) -> Pipeline {
    let mut fragment = sending("", "");
    fragment.stages[0].stage_type = "drop".to_owned();
    fragment.stages[0].settings = [("folder".to_owned(), json!(folder))].into_iter().collect();
    fragment
}

async fn jobs_and_boxes_stay_on_earlier_versions_on_any_hub(world: World) {
    let (here, there) = (&world.admin, world.outsider().await);
    let copy = here.published(&copying("Old name")).await;
    here.create("/jobs", json!({"name": "Behind", "pipeline": copy})).await;
    here.revise(&copy, &moving("Copy")).await;
    let level = here.create("/jobs", json!({"name": "Level", "pipeline": copy})).await;
    let mut arranged = moving("Copy");
    arranged.arrange();
    here.revise(&copy, &arranged).await;
    let host = here.published(&using("Host", &sender("old.test"))).await;
    let fragment = here.pipeline(&host).await.document.fragment("write").unwrap().source.clone().unwrap().id;
    here.revise(&fragment, &Pipeline { name: "Deliver".to_owned(), ..sender("new.test") }).await;

    let mut estate = here.pull().await;
    assert_eq!(
        Vec::from_iter(estate.jobs.iter().map(|job| job.spec.version.as_ref())),
        [estate.versions.keys().next(), None]
    );
    assert_eq!(actions(&here.plan(&wish(&estate)).await), [""; 0]);
    let plan = there.apply(&wish(&estate)).await;
    for name in ["Deliver", "Copy"] {
        assert_eq!(
            step(&plan, name).notes,
            ["An earlier version that the folder uses is published as v1.", "It is published as v2."]
        );
    }
    assert_eq!(json!(there.pull().await).to_string(), json!(estate).to_string());

    estate.jobs[0].spec.version = None;
    assert_eq!(differences(&here.apply(&wish(&estate)).await, "Behind"), ["version: v1 > v3"]);
    assert_eq!(here.job(&level).await.version.name, "2", "its version differs in its layout alone");
}

#[tokio::test]
async fn a_box_follows_its_fragment_only_if_that_is_wished() {
    let world = World::new().await;
    let (admin, host) = (&world.admin, pipeline(using("Host", &sender("old.test"))));
    let alone = EstateWish { prune: true, ..wish(&Estate { pipelines: vec![host], ..Estate::default() }) };
    assert_eq!(actions(&admin.apply(&alone).await), ["Create fragment “Send”", "Create pipeline “Host”"]);

    let mut estate = admin.pull().await;
    estate.pipelines[0].spec.document.stages[0].settings["folder"] = json!("new.test");
    let plan = admin.apply(&wish(&estate)).await;
    assert_eq!(actions(&plan), ["Change fragment “Send”"]);
    assert_eq!(step(&plan, "Host").notes, ["`write` stays on v1 of “Send”; --update-fragments moves it on."]);
    let plan = admin.apply(&EstateWish { update_fragments: true, ..wish(&estate) }).await;
    assert!(differences(&plan, "Host").contains(&"write › Inside › send › folder: old.test > new.test".to_owned()));

    let (reader, id) = (
        world.person("Reader", &["pipeline_editor"]).await,
        admin.published(&using("Shared", &sender("new.test"))).await,
    );
    admin.share(&id, &[(&reader.id, "read")]).await;
    assert_eq!(actions(&reader.plan(&wish(&reader.pull().await)).await), [""; 0], "its fragment is not shared");
}

#[tokio::test]
async fn a_fragment_that_is_not_valid_goes_along_with_drafts_alone() {
    let world = World::new().await;
    world.admin.import(&using("Host", &sender(""))).await;
    let (there, mut estate) = (world.outsider().await, world.admin.pull().await);
    estate.pipelines[1].spec.draft = false;
    assert!(there.refusal(&wish(&estate)).await.starts_with("fragment “Send” at stages[0].settings.folder"));
    estate.pipelines[1].spec.draft = true;
    assert!(step(&there.apply(&wish(&estate)).await, "Send").notes[0].contains("although it is not valid"));
    assert_eq!(there.pull().await, estate);
}

async fn no_draft_is_lost(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", &["pipeline_editor"]).await);
    let (copy, sketch) = (ann.published(&copying("Copy")).await, ann.import(&Pipeline::new("Sketch")).await);
    ann.edit(&copy, &moving("Renamed in a draft")).await;
    let PulledEstate { mut estate, remarks } = admin.get("/estate").await.ok();
    assert_eq!(estate.pipelines[0].spec.document, copying("Copy"));
    assert!(remarks[0].starts_with("The pipeline “Copy” has a draft") && estate.pipelines[1].spec.draft);

    estate.pipelines[0].spec.document.description = "From git".to_owned();
    assert!(step(&admin.apply(&wish(&estate)).await, "Copy").notes[0].starts_with("The draft that Ann saved stays"));
    assert_eq!(admin.pipeline(&copy).await.document, moving("Renamed in a draft"));

    estate.pipelines.iter_mut().for_each(|entry| entry.spec.document.description = "Again".to_owned());
    assert!(admin.refusal(&wish(&estate)).await.contains("“Sketch” at name: This would replace the draft that Ann"));
    admin.apply(&EstateWish { replace_drafts: true, ..wish(&estate) }).await;
    assert!(!admin.pipeline(&copy).await.summary.has_draft);
    assert_eq!(admin.pipeline(&sketch).await.document.description, "Again");
    for entry in admin.trash().await {
        admin.restore(&entry).await.ok::<serde_json::Value>();
    }
    assert_eq!(admin.pipeline(&copy).await.document, moving("Renamed in a draft"));
    assert_eq!(admin.pipeline(&sketch).await.document, Pipeline::new("Sketch"));
}
