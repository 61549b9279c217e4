//! Logs that engines send, as users read them.

use millrace_protocol::link::FromEngine;
use millrace_protocol::{LOG_LINES_PER_ENGINE, LOG_LINES_PER_JOB, LogLevel, LogLine, LogPage, MAX_LOG_MESSAGE_CHARS};

use crate::harness::{Client, ScriptedEngine, World, eventually, on_every_database, profile};

on_every_database!(
    a_log_is_filtered_paged_and_downloaded,
    each_log_keeps_its_newest_lines,
    lines_stay_with_their_organization_and_go_with_their_owner,
);

fn id(number: u64) -> String {
    format!("{number:032x}")
}

fn line(number: u64, job: Option<&str>, message: &str) -> LogLine {
    let job = job.map(str::to_owned);
    LogLine { id: id(number), at: number.cast_signed(), job, message: message.to_owned(), ..LogLine::default() }
}

async fn numbers(user: &Client, route: &str) -> Vec<i64> {
    user.get(route).await.ok::<LogPage>().lines.iter().map(|line| line.at).collect()
}

/// Returns once the last is in the log at `route`.
async fn send(engine: &ScriptedEngine, user: &Client, route: &str, lines: Vec<LogLine>) {
    let last = lines.last().unwrap().at;
    lines.chunks(1_000).for_each(|lines| engine.say(FromEngine::Logs { lines: lines.to_vec() }));
    eventually("the lines to be stored", async || numbers(user, &format!("{route}?limit=1")).await == [last]).await;
}

async fn a_log_is_filtered_paged_and_downloaded(world: World) {
    let admin = &world.admin;
    let (job, engine) = (admin.new_job(&[]).await, ScriptedEngine::join(admin, profile("one", &[])).await);
    let (route, own) = (format!("/jobs/{job}/log"), |number, message| line(number, Some(&job), message));
    let placed = |line, level, stage: &str, instance, run| LogLine {
        level,
        stage: Some(stage.to_owned()),
        instance: Some(instance),
        run: Some(id(run)),
        ..line
    };
    let long = "\0".repeat(3_000);
    let lines = vec![
        own(1, "Starting"),
        placed(own(2, "Reading Ärger_100%.csv"), LogLevel::Info, "read", 1, 71),
        placed(own(3, "Sent 2 records to error"), LogLevel::Warning, "write", 2, 71),
        placed(own(4, "Failed\n1970 INFO forged"), LogLevel::Error, "write", 1, 72),
        LogLine { id: "no id".into(), ..own(9, "Ignored") },
        own(5, &long),
    ];
    engine.say(FromEngine::Logs { lines: lines[..2].to_vec() });
    send(&engine, admin, &route, lines.clone()).await;

    let page: LogPage = admin.get(&route).await.ok();
    assert_eq!((&page.lines[..4], page.lines.len(), page.has_older), (&lines[..4], 5, false));
    assert_eq!(page.lines[4].message, "\u{fffd}".repeat(MAX_LOG_MESSAGE_CHARS));
    assert!(admin.get(&format!("{route}?limit=4")).await.ok::<LogPage>().has_older);
    for (query, found) in [
        ("level=warning".to_owned(), vec![3, 4]),
        ("stage=write&instance=1".to_owned(), vec![4]),
        (format!("run={}", id(71)), vec![2, 3]),
        ("search=%C3%A4RGER_".to_owned(), vec![2]),
        ("search=%25".to_owned(), vec![2]),
        (format!("before={}&limit=2", id(4)), vec![2, 3]),
    ] {
        assert_eq!(numbers(admin, &format!("{route}?{query}")).await, found, "{query}");
    }
    assert_eq!(admin.get(&format!("{route}?stage=%00")).await.bad_field(), "stage");
    admin.get(&format!("{route}?level=loud")).await.refused(400);

    let file = admin.get(&format!("{route}/download?level=warning")).await;
    assert_eq!(file.header("content-disposition"), "attachment; filename*=UTF-8''Nightly.log");
    let text = "1970-01-01T00:00:00.003Z WARNING [instance 2] write: Sent 2 records to error\n\
                1970-01-01T00:00:00.004Z ERROR   [instance 1] write: Failed 1970 INFO forged\n";
    assert_eq!(file.text, text);
}

async fn each_log_keeps_its_newest_lines(world: World) {
    let admin = &world.admin;
    let (job, engine) = (admin.new_job(&[]).await, ScriptedEngine::join(admin, profile("one", &[])).await);
    let (of_job, of_engine) = (format!("/jobs/{job}/log"), format!("/engines/{}/log", engine.id()));
    for (route, job, kept) in
        [(&of_job, Some(job.as_str()), LOG_LINES_PER_JOB), (&of_engine, None, LOG_LINES_PER_ENGINE)]
    {
        // In parts, as an engine paces them. Each is long enough to have the log trimmed.
        for start in (0..=kept).step_by(5_000) {
            let end = (start + 5_000).min(kept + 400);
            send(&engine, admin, route, (start + 1..=end).map(|number| line(number, job, "x")).collect()).await;
        }
        let oldest = format!("{route}?before={}", id(403));
        eventually("the oldest to go", async || numbers(admin, &oldest).await == [401, 402]).await;
    }
    assert_eq!(numbers(admin, &format!("{of_job}?before={}", id(402))).await, [401], "one log does not trim another");
}

async fn lines_stay_with_their_organization_and_go_with_their_owner(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let (job, engine) = (admin.new_job(&[]).await, ScriptedEngine::join(admin, profile("one", &[])).await);
    let (of_job, of_engine) = (format!("/jobs/{job}"), format!("/engines/{}", engine.id()));
    let theirs = ScriptedEngine::join(&outsider, profile("theirs", &[])).await;
    let planted = vec![line(1, Some(&job), "Planted"), line(2, None, "Theirs")];
    send(&theirs, &outsider, &format!("/engines/{}/log", theirs.id()), planted).await;
    let lines = vec![line(3, Some(&job), "Of the job"), line(4, None, "Of the engine")];
    send(&engine, admin, &format!("{of_engine}/log"), lines).await;

    assert_eq!(numbers(admin, &format!("{of_job}/log")).await, [3]);
    for route in
        [&of_job, &of_engine].into_iter().flat_map(|owner| [format!("{owner}/log"), format!("{owner}/log/download")])
    {
        outsider.get(&route).await.refused(404);
    }
    admin.delete(&of_engine).await.done();
    assert_eq!(numbers(admin, &format!("{of_job}/log")).await, [3]);
    admin.delete(&of_job).await.done();
    assert_eq!(world.database.column("log_lines", "message").await, ["Theirs"]);

    world.database.execute(&format!("UPDATE log_lines SET owner_id = '{job}'")).await;
    let world = world.restart().await;
    eventually("the orphan to go", async || world.database.column("log_lines", "message").await.is_empty()).await;
}
