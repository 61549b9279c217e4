//! What passes over links, and over browsers' sockets.

use millrace_protocol::link::{FromEngine, Report, RunState};
use millrace_protocol::{Change, EngineProfile, Outcome, Vitals};

use crate::harness::{ScriptedEngine, World, on_every_database, profile};

on_every_database!(
    reports_that_share_a_transaction_do_not_share_a_failure,
    an_engine_hears_what_it_no_longer_holds_and_what_it_can_forget,
    engines_that_link_again_together_keep_their_jobs_and_their_loads,
);

fn vitals(cores: u32) -> Vitals {
    Vitals { cpu_percent: 12.5, cores, memory_bytes: 1 << 30, memory_limit_bytes: 1 << 32, started_at: 1 }
}

async fn reports_that_share_a_transaction_do_not_share_a_failure(world: World) {
    let trap = r#"ALTER TABLE engines ADD COLUMN trap INTEGER CHECK (vitals NOT LIKE '%"cores":666,%')"#;
    world.database.execute(trap).await;
    let mut engines = Vec::new();
    for name in ["a", "b", "c", "d", "e"] {
        engines.push(ScriptedEngine::join(&world.admin, profile(name, &[])).await);
    }
    let mut bad = engines.remove(2);
    for round in 1..=3 {
        bad.post(Report { vitals: Some(vitals(666)), ..Report::default() });
        let reports = engines.iter_mut().zip(1..).map(|(engine, number)| {
            engine.submit(Report { vitals: Some(vitals(10 * round + number)), ..Report::default() })
        });
        futures_util::future::join_all(reports).await;
    }
    for (engine, number) in engines.iter().zip(1..) {
        assert_eq!(world.admin.engine(&engine.id()).await.vitals, Some(vitals(30 + number)));
    }

    bad.submit(Report { vitals: Some(Vitals { cpu_percent: 250.0, ..vitals(2) }), ..Report::default() }).await;
    bad.report(Vec::new()).await;
    assert_eq!(world.admin.engine(&bad.id()).await.vitals, Some(Vitals { cpu_percent: 100.0, ..vitals(2) }));
}

async fn an_engine_hears_what_it_no_longer_holds_and_what_it_can_forget(world: World) {
    let (admin, mut engine) = (&world.admin, ScriptedEngine::join(&world.admin, profile("one", &[])).await);
    let (held, kept, gone) = (admin.new_job(&[]).await, admin.new_job(&[]).await, "f".repeat(32));
    admin.start(&held).await;
    let run = engine.given(&held).await;
    engine.report(vec![ScriptedEngine::run_report(&run, RunState::Ended { outcome: Outcome::Finished }, 1)]).await;
    assert_eq!(engine.assignments, [], "the wanted state comes before the renewal");

    engine.say(FromEngine::Keeping { jobs: vec![kept.clone(), gone.clone()] });
    engine.until(|engine| engine.forgotten.len() == 1).await;
    for (job, count) in [(&kept, 2), (&held, 3)] {
        admin.delete(&format!("/jobs/{job}")).await.done();
        engine.until(|engine| engine.forgotten.len() == count).await;
    }
    assert_eq!(engine.forgotten, [gone, kept, held]);
}

async fn engines_that_link_again_together_keep_their_jobs_and_their_loads(world: World) {
    let (admin, mut before) = (&world.admin, Vec::new());
    for name in ["a", "b", "c", "d"] {
        let (mut engine, job) =
            (ScriptedEngine::join(admin, profile(name, &[name])).await, admin.new_job(&[name]).await);
        admin.start(&job).await;
        engine.given(&job).await;
        before.push((name, engine));
    }
    let again = before.iter().map(|(name, engine)| {
        let version = if *name == "b" { "2.0" } else { "1.0" }.to_owned();
        ScriptedEngine::connect(admin, &engine.token, EngineProfile { version, ..profile(name, &[name]) })
    });
    let after = futures_util::future::try_join_all(again).await.unwrap();
    for ((name, old), mut new) in before.into_iter().zip(after) {
        assert_eq!((new.id(), &new.assignments), (old.id(), &old.assignments));
        let engine = admin.engine(&new.id()).await;
        assert_eq!((engine.active_jobs, engine.profile.version == "2.0"), (1, name == "b"));
        new.end(&old.assignments[0], Outcome::Finished, 1).await;
        assert_eq!(admin.engine(&new.id()).await.active_jobs, 0);
    }
}

#[tokio::test]
async fn a_browser_hears_all_of_a_burst_of_changes() {
    const BURST: usize = 10_000;
    let world = World::new().await;
    let organization = world.database.column("organizations", "id").await.remove(0);
    let mut live = world.admin.open("/live").await.unwrap();
    let rows: Vec<_> = (0..BURST)
        .map(|id| format!(r#"('{organization}', '"job"', '{id}', 'started', 9000000000000, '', '', '')"#))
        .collect();
    let columns = "organization_id, subject, subject_id, action, at, name, detail, folded";
    world.database.execute(&format!("INSERT INTO events ({columns}) VALUES {}", rows.join(","))).await;
    for id in 0..BURST {
        assert_eq!(live.receive::<Change>().await.expect("the hub closed the socket").id, id.to_string());
    }
}
