//! Versions: their numbers, tags and recorded validation, and deleting them.

use millrace_model::Pipeline;
use millrace_protocol::{
    Committed, DRAFT_EXISTS, Dependents, Job, Page, PipelineDetail, Validation, Version, VersionDetail,
};
use serde_json::{Value, json};

use crate::harness::{Client, Reply, World, copying, on_every_database};

on_every_database!(
    editing_an_older_version_branches_and_no_number_comes_twice,
    a_draft_is_replaced_only_on_request_and_outlives_its_base,
    a_commit_from_elsewhere_follows_its_base_and_leaves_the_draft,
    a_tag_names_one_version,
    the_validation_or_its_override_is_recorded,
    what_a_job_uses_cannot_be_deleted,
    deleting_and_creating_a_job_cannot_both_succeed,
);

/// A pipeline whose versions are known by their numbers.
struct History<'a> {
    admin: &'a Client,
    id: String,
}

impl<'a> History<'a> {
    /// With the versions 1 to `count`, in which it is named `At 1` and so on.
    async fn of(admin: &'a Client, count: u32) -> Self {
        let id = admin.published(&copying("At 1")).await;
        for number in 2..=count {
            admin.revise(&id, &copying(&format!("At {number}"))).await;
        }
        Self { admin, id }
    }

    async fn version(&self, number: &str) -> Version {
        self.admin.versions(&self.id).await.into_iter().find(|version| version.number == number).unwrap()
    }

    async fn route(&self, number: &str) -> String {
        format!("/pipelines/{}/versions/{}", self.id, self.version(number).await.id)
    }

    async fn open(&self, number: &str, replace: bool) -> Reply {
        let request = json!({"version": self.version(number).await.id, "replace": replace});
        self.admin.post(&format!("/pipelines/{}/draft", self.id), request).await
    }

    async fn delete(&self, number: &str) -> Reply {
        self.admin.delete(&self.route(number).await).await
    }

    /// Edits a version and publishes, which must give the number that was announced and the current version.
    async fn assert_edit(&self, base: &str, expected: &str) {
        let foreseen = self.admin.get(&self.route(base).await).await.ok::<VersionDetail>().next_number;
        let draft: PipelineDetail = self.open(base, false).await.ok();
        let version: Version = self.admin.publish(&self.id).await.ok();
        assert_eq!([&foreseen, &draft.next_number, &version.number], [expected; 3], "editing {base}");
        assert_eq!((draft.based_on.unwrap().number.as_str(), version.based_on.as_deref()), (base, Some(base)));
        assert_eq!(self.admin.pipeline(&self.id).await.summary.published, Some(version));
    }
}

async fn editing_an_older_version_branches_and_no_number_comes_twice(world: World) {
    let history = History::of(&world.admin, 3).await;
    for (base, number) in [("2", "2.1"), ("2", "2.2"), ("2.2", "2.3"), ("2.1", "2.1.1"), ("3", "4"), ("1", "1.1")] {
        history.assert_edit(base, number).await;
    }
    assert_eq!(world.admin.pipeline(&history.id).await.summary.name, "At 1");
    for number in ["1.1", "4", "2.3"] {
        history.delete(number).await.done();
    }
    let detail = world.admin.pipeline(&history.id).await;
    assert_eq!((detail.summary.published.unwrap().number, detail.summary.name), ("2.1.1".into(), "At 2".into()));
    assert_eq!((detail.document, detail.next_number), (copying("At 2"), "2.1.2".into()));
    for (base, number) in [("3", "5"), ("2.2", "2.4"), ("1", "1.2")] {
        history.assert_edit(base, number).await;
    }
    let numbers: Vec<_> = world.admin.versions(&history.id).await.into_iter().map(|version| version.number).collect();
    assert_eq!(numbers, ["1.2", "2.4", "5", "2.1.1", "2.2", "2.1", "3", "2", "1"]);

    let long = History::of(&world.admin, 10).await;
    long.assert_edit("9", "9.1").await;
}

async fn a_draft_is_replaced_only_on_request_and_outlives_its_base(world: World) {
    let (admin, history) = (&world.admin, History::of(&world.admin, 2).await);
    let edited = admin.edit(&history.id, &copying("Unfinished")).await;
    assert_eq!(history.open("1", false).await.refused(409).code, DRAFT_EXISTS);
    assert_eq!(admin.pipeline(&history.id).await, edited);
    let opened: PipelineDetail = history.open("1", true).await.ok();
    assert_eq!((&opened.document, opened.summary.has_draft), (&copying("At 1"), true));
    admin.save(&history.id, edited.revision, &copying("From a stale tab")).await.refused(409);
    assert_eq!(admin.trash().await[0].name, "Unfinished");

    history.delete("1").await.done();
    let orphan = admin.pipeline(&history.id).await;
    assert_eq!((orphan.revision, orphan.based_on, orphan.next_number.as_str()), (opened.revision, None, "1.1"));
    history.delete("2").await.done();
    assert_eq!(admin.pipeline(&history.id).await.summary.published, None);
    assert_eq!(admin.publish(&history.id).await.ok::<Version>().number, "3");

    history.delete("3").await.done();
    admin.get(&format!("/pipelines/{}", history.id)).await.refused(404);
    admin.restore(&admin.trash().await[0]).await.ok::<Value>();
    assert_eq!(admin.pipeline(&history.id).await.document, copying("At 1"), "its last version went to the trash");
}

async fn a_commit_from_elsewhere_follows_its_base_and_leaves_the_draft(world: World) {
    let history = History::of(&world.admin, 3).await;
    let commit = async |base: Option<String>, document| {
        let request = json!({"pipeline": history.id, "based_on": base, "document": document, "message": "Elsewhere"});
        world.admin.post("/pipelines/commit", request).await
    };
    let draft = history.open("3", false).await.ok::<PipelineDetail>();
    let second = history.version("2").await.id;
    assert_eq!(commit(Some(second), copying("Branch")).await.ok::<Committed>().version.number, "2.1");
    assert_eq!(commit(Some("gone".to_owned()), copying("Next")).await.ok::<Committed>().version.number, "2.2");
    assert_eq!(commit(None, Pipeline::new("Empty")).await.status, 422);

    let after = world.admin.get(&format!("/pipelines/{}", history.id)).await.ok::<PipelineDetail>();
    assert_eq!((after.document, after.revision, after.next_number), (draft.document, draft.revision, "4".to_owned()));
    assert_eq!(after.summary.published.unwrap().number, "2.2");
}

async fn a_tag_names_one_version(world: World) {
    let (admin, history) = (&world.admin, History::of(&world.admin, 2).await);
    let other = History::of(admin, 1).await;
    let tag = async |history: &History, number, tags: Value| {
        admin.put(&format!("{}/tags", history.route(number).await), json!({"tags": tags})).await
    };
    tag(&other, "1", json!(["live"])).await.ok::<Version>();
    assert_eq!(
        tag(&history, "1", json!([" live ", "audited", "live"])).await.ok::<Version>().tags,
        ["live", "audited"]
    );
    tag(&history, "2", json!(["live"])).await.ok::<Version>();
    assert_eq!(tag(&history, "2", json!(["two\nlines"])).await.bad_field(), "tags");
    assert_eq!(history.version("1").await.tags, ["audited"]);
    assert_eq!(history.version("2").await.tags, ["live"]);
    assert_eq!(other.version("1").await.tags, ["live"]);
    tag(&history, "1", json!([])).await.ok::<Version>();
    assert!(history.version("1").await.tags.is_empty());
}

async fn the_validation_or_its_override_is_recorded(world: World) {
    let (admin, history) = (&world.admin, History::of(&world.admin, 1).await);
    let publish = async |validation: Value| {
        admin
            .post(&format!("/pipelines/{}/versions", history.id), json!({"message": "", "validation": validation}))
            .await
    };
    let overridden = |reason: &str| json!({"type": "overridden", "reason": reason, "findings": ["No \0 such folder"]});
    history.open("1", false).await.ok::<Value>();
    assert_eq!(publish(overridden(" ")).await.bad_field(), "validation");
    publish(overridden("It exists in production")).await.ok::<Version>();
    history.open("2", false).await.ok::<Value>();
    publish(json!({"type": "passed", "engine": "one"})).await.ok::<Version>();

    let recorded: Vec<_> = admin.versions(&history.id).await.into_iter().map(|version| version.validation).collect();
    let (reason, findings) = ("It exists in production".into(), vec!["No \u{fffd} such folder".into()]);
    let expected = [
        Validation::Passed { engine: "one".into() },
        Validation::Overridden { reason, findings },
        Validation::Implicit,
    ];
    assert_eq!(recorded, expected);

    let mut invalid = copying("Invalid");
    invalid.stages.pop();
    admin.edit(&history.id, &invalid).await;
    publish(overridden("Nothing overrides implicit validation")).await.refused(422);
}

async fn what_a_job_uses_cannot_be_deleted(world: World) {
    let (admin, history) = (&world.admin, History::of(&world.admin, 3).await);
    let (route, used) = (format!("/pipelines/{}", history.id), history.version("2").await);
    let mut jobs = Vec::new();
    for name in ["Nightly", "Hourly"] {
        jobs.push(
            admin.post("/jobs", json!({"name": name, "pipeline": history.id, "version": used.id})).await.ok::<Job>(),
        );
    }
    let Dependents { jobs: found, pipelines } = admin.get(&format!("{route}/dependents")).await.ok();
    assert!(pipelines.is_empty() && found.len() == 2 && found.iter().all(|job| job.version.name == "2"));
    for refusal in [history.delete("2").await, admin.delete(&route).await] {
        let message = refusal.refused(409).message;
        assert!(message.contains("“Nightly”") && message.contains("“Hourly”"), "{message}");
    }
    history.delete("3").await.done();
    for job in jobs {
        admin.delete(&format!("/jobs/{}", job.id)).await.done();
    }
    history.delete("2").await.done();
    admin.delete(&route).await.done();
}

async fn deleting_and_creating_a_job_cannot_both_succeed(world: World) {
    for round in 0..8 {
        let history = History::of(&world.admin, 2).await;
        let new = json!({"name": "Rival", "pipeline": history.id, "version": history.version("1").await.id});
        let route = if round % 2 == 0 { format!("/pipelines/{}", history.id) } else { history.route("1").await };
        let (created, deleted) = tokio::join!(world.admin.post("/jobs", new), world.admin.delete(&route));
        assert!(
            matches!((created.status, deleted.status), (200, 409) | (404, 204)),
            "{} {}",
            created.text,
            deleted.text
        );
    }
    world.admin.get("/jobs").await.ok::<Page<Job>>();
}
