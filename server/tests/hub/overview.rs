//! The dashboard, the engine search and a job's live counts.

use millrace_protocol::link::Report;
use millrace_protocol::{
    Concern, Dashboard, Engine, EngineTally, Failure, JobMetrics, Outcome, Page, Presence, Schedule, Sequence, Vitals,
};
use serde_json::{Value, json};

use crate::harness::{Client, ScriptedEngine, Socket, World, eventually, on_every_database, profile};

on_every_database!(the_dashboard_names_what_needs_attention, counts_are_pushed_whichever_hub_the_engine_reports_to);

async fn dashboard(user: &Client) -> Dashboard {
    user.get("/dashboard").await.ok()
}

fn told(concerns: &Page<Concern>) -> Vec<String> {
    concerns.items.iter().map(|one| format!("{} {}: {}", one.about.name, one.state, one.message)).collect()
}

async fn configure(user: &Client, engine: &ScriptedEngine, settings: Value) {
    user.put(&format!("/engines/{}/settings", engine.id()), settings).await.ok::<Engine>();
}

async fn the_dashboard_names_what_needs_attention(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let empty = dashboard(&outsider).await;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let (failing, waiting) = (admin.new_job(&[]).await, admin.new_job(&["gpu"]).await);
    let night = json!({"name": "Night", "steps": [{"jobs": [failing]}]});
    let night = format!("/sequences/{}", admin.post("/sequences", night).await.ok::<Sequence>().id);
    let timing = json!({"cron": "0 0 29 2 *", "dialect": "standard", "time_zone": "UTC"});
    let leap = json!({"name": "Leap", "action": "stop_job", "target": failing, "timing": timing});
    admin.post("/schedules", leap).await.ok::<Schedule>();
    let calm = dashboard(admin).await;
    assert_eq!((calm.red_jobs.total, calm.engine_concerns.total, calm.jobs.inactive), (0, 0, 2));
    assert_eq!(calm.upcoming[0].action, format!("Stop “{}”", admin.job(&failing).await.name));

    admin.post(&format!("{night}/start"), Value::Null).await.ok::<Sequence>();
    let run = engine.given(&failing).await;
    let failure = Failure { stage: None, code: "BROKEN".into(), message: "It broke.".into() };
    engine.end(&run, Outcome::Failed(failure), 1).await;
    admin.start(&waiting).await;
    configure(admin, &engine, json!({"draining": true})).await;
    // As if no hub had run since 2019.
    world.database.execute("UPDATE schedules SET next_at = 1582934400000").await;
    let both = |now: Dashboard| now.sequence_concerns.total > 0 && now.schedule_concerns.total > 0;
    eventually("the failed sequence and the missed triggers", async || both(dashboard(admin).await)).await;

    let red = dashboard(admin).await;
    assert_eq!(red.red_jobs.items.iter().map(|job| &job.id).collect::<Vec<_>>(), [&failing, &waiting]);
    assert_eq!(told(&red.engine_concerns), ["one Draining: It is empty, and takes no jobs until it is undrained."]);
    assert_eq!(red.engines, EngineTally { draining: 1, ..EngineTally::default() });
    assert_eq!((red.queue.total, &red.queue.items[0].about.id), (1, &waiting));
    assert_eq!((red.schedule_concerns.total, &red.schedule_concerns.items[0].state[..]), (1, "Missed"));
    assert!(told(&red.sequence_concerns)[0].starts_with("Night Failed: In step 1"));
    assert_eq!(dashboard(&outsider).await, empty);

    admin.post(&format!("{night}/start"), Value::Null).await.ok::<Sequence>();
    world.database.execute("UPDATE schedule_triggers SET at = at - 300000000").await;
    let later = dashboard(admin).await;
    assert_eq!((later.sequence_concerns.total, later.schedule_concerns.total), (0, 0));
}

#[tokio::test]
async fn engines_are_found_by_text_and_by_standing() {
    let world = World::new().await;
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let mut hot = ScriptedEngine::join(admin, profile("Hot", &["GPU"])).await;
    let idle = ScriptedEngine::join(admin, profile("idle", &[])).await;
    let gone = ScriptedEngine::join(admin, profile("gone", &[])).await;
    let gone_id = gone.id();
    gone.leave(Vec::new()).await;
    admin.await_presence(&gone_id, Presence::Lost).await;
    configure(admin, &idle, json!({"labels": ["gpu-spare"], "max_cpu_percent": 80})).await;
    configure(admin, &hot, json!({"max_cpu_percent": 80})).await;
    hot.submit(Report { vitals: Some(Vitals { cpu_percent: 80.0, ..Vitals::default() }), ..Report::default() }).await;

    for (query, names, total) in [
        ("", &["gone", "Hot", "idle"][..], 3),
        ("offset=1&limit=1", &["Hot"], 3),
        ("search=gPu", &["Hot", "idle"], 2),
        ("search=gone.test", &["gone"], 1),
        ("standing=full", &["Hot"], 1),
        ("attention=true", &["gone", "Hot"], 2),
        ("standing=offline&search=gpu", &[], 0),
    ] {
        let page: Page<Engine> = admin.get(&format!("/engines/search?{query}")).await.ok();
        assert_eq!(page.items.iter().map(|engine| &engine.profile.name[..]).collect::<Vec<_>>(), names, "{query}");
        assert_eq!(page.total, total, "{query}");
    }
    admin.get("/engines/search?standing=asleep").await.refused(400);
    assert_eq!(outsider.get("/engines/search").await.ok::<Page<Engine>>().total, 0);
    assert_eq!(
        told(&dashboard(admin).await.engine_concerns),
        [
            "gone Offline: It holds no jobs. Start it, or remove it if it is gone.",
            "Hot Full: It is at its limit of CPU, and holds no jobs."
        ]
    );
}

/// Every message on the way must say something new.
async fn await_input(live: &mut Socket, last: &mut JobMetrics, input: u64) {
    while last.counts.records.input != input {
        let next = live.receive().await.expect("the hub closed the socket");
        assert_ne!(std::mem::replace(last, next), *last);
    }
}

async fn counts_are_pushed_whichever_hub_the_engine_reports_to(world: World) {
    let (admin, other, browser) = (&world.admin, world.beside("other").await, world.browser().await);
    let mut engine = ScriptedEngine::join(&other.admin, profile("far", &[])).await;
    let job = admin.new_job(&[]).await;
    let route = format!("/jobs/{job}/live");
    assert_eq!(world.outsider().await.open(&route).await.err(), Some(404));
    assert_eq!(world.stranger().open(&route).await.err(), Some(401));

    let mut live = admin.open(&route).await.unwrap();
    let mut last: JobMetrics = live.receive().await.unwrap();
    assert_eq!(last, JobMetrics::default());
    admin.start(&job).await;
    let run = engine.given(&job).await;
    for input in [3, 8] {
        engine.running(&run, input).await;
        await_input(&mut live, &mut last, input).await;
    }

    let token = admin.token("api").await;
    let of_script = admin.with_token(&token.token).open(&route).await.unwrap();
    admin.delete(&format!("/tokens/{}", token.id)).await.done();
    engine.end(&run, Outcome::Finished, 9).await;
    of_script.await_close().await;
    await_input(&mut live, &mut last, 9).await;
    assert_eq!(last, admin.get(&format!("/jobs/{job}/metrics")).await.ok());

    let of_browser = browser.open(&route).await.unwrap();
    browser.delete("/session").await.done();
    of_browser.await_close().await;
    admin.delete(&format!("/jobs/{job}")).await.done();
    live.await_close().await;
}
