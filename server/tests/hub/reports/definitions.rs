//! What a definition may say, and what is kept and given of its reports.

use millrace_protocol::{AuditEntry, REPORT_DAYS_KEPT, REPORTS_KEPT};

use super::*;
use crate::harness::{eventually, on_every_database, profile};

on_every_database!(old_and_surplus_reports_go_and_so_do_all_with_their_definition);

#[tokio::test]
async fn bad_definitions_are_refused_by_field() {
    let world = World::new().await;
    let (admin, job) = (&world.admin, world.admin.new_job(&[]).await);
    let fixed = |from: &str, to: &str| json!({"type": "fixed", "from": from, "to": to});
    for (member, value, field) in [
        ("name", json!(" "), "name"),
        ("time_zone", json!("Mars/Olympus"), "time_zone"),
        ("recipients", json!(["a@example.test\r\nBcc: b@example.test"]), "recipients"),
        ("period", json!({"type": "last_hours", "count": 0}), "period.count"),
        ("period", json!({"type": "last_days", "count": 367}), "period.count"),
        ("period", fixed("soon", "2030-01-02"), "period.from"),
        ("period", fixed("2030-01-01", "2030-01-01T10:07"), "period.to"),
        ("period", fixed("2030-01-01", "2030-01-01"), "period.to"),
        ("period", fixed("2030-01-01", "2031-01-03"), "period.to"),
    ] {
        let mut body = definition("job", &job, last_hour());
        body[member] = value;
        let at = admin.post("/reports", body).await.bad_field();
        assert!(at.starts_with(field), "{at} for {field}");
    }
    let refusal = admin.post("/reports", definition("topology", &job, last_hour())).await.refused(404);
    assert_eq!(refusal.field.as_deref(), Some("target"));

    for (days, fault) in [(-2, "has not come yet"), (401, "too long ago")] {
        let id = define(admin, definition("job", &job, fixed(&past(days, "00:00"), &past(days, "12:00")))).await;
        let refusal = admin.post(&format!("/reports/{id}/generate"), json!({})).await.refused(409);
        assert!(refusal.message.contains(fault), "{refusal:?}");
    }
}

#[tokio::test]
async fn a_download_keeps_names_as_text() {
    let world = World::new().await;
    let (admin, job) = (&world.admin, job_into(&world.admin, "=SUM(1,\"2\")", "/lake", json!({})).await);
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    admin.start(&job).await;
    let run = engine.given(&job).await;
    report_at(&world, &mut engine, &run, progress(&run, RunState::Running, 40, 2), &past(2, "06:20")).await;
    let mut body = definition("job", &job, json!({"type": "fixed", "from": past(2, "12:00"), "to": past(2, "12:30")}));
    (body["name"], body["time_zone"]) = (json!("../Night\"; x"), json!("Asia/Kathmandu"));
    let id = define(admin, body).await;
    generate(admin, &id).await;

    let file = admin.get(&format!("/reports/{id}/stored/1/csv")).await;
    assert_eq!(file.header("content-disposition"), "attachment; filename*=UTF-8''Night-x-report-1.csv");
    let [from, middle, to] = ["12:00", "12:15", "12:30"].map(|time| format!("{}:00+05:45", past(2, time)));
    let expected = [
        "section,name,detail,from,to,input,output,error".to_owned(),
        format!("total,\"'=SUM(1,\"\"2\"\")\",,{from},{to},42,40,2"),
        format!("job,\"'=SUM(1,\"\"2\"\")\",,{from},{to},42,40,2"),
        format!("destination,/lake,Folder,{from},{to},42,40,2"),
        format!("step,,,{from},{middle},42,40,2"),
        format!("step,,,{middle},{to},0,0,0"),
    ];
    assert_eq!(file.text.trim_start_matches('\u{feff}').lines().collect::<Vec<_>>(), expected);
}

async fn old_and_surplus_reports_go_and_so_do_all_with_their_definition(world: World) {
    let job = world.admin.new_job(&[]).await;
    let id = define(&world.admin, definition("job", &job, last_hour())).await;
    let numbers = async |admin: &Client| stored(admin, &id).await.iter().map(|one| one.number).collect::<Vec<_>>();
    tokio::join!(generate(&world.admin, &id), generate(&world.admin, &id));
    assert_eq!(numbers(&world.admin).await, [1, 2]);
    world.database.execute(&format!("UPDATE report_definitions SET report_count = {REPORTS_KEPT}")).await;
    let latest = generate(&world.admin, &id).await.heading.number;
    assert_eq!(numbers(&world.admin).await, [2, latest]);

    let age = i64::from(REPORT_DAYS_KEPT) * 24 * 3600 * 1000;
    let world =
        world.restart_after(&format!("UPDATE reports SET generated_at = generated_at - {age} WHERE number = 2")).await;
    let admin = &world.admin;
    eventually("the old report to go", async || numbers(admin).await == [latest]).await;
    admin.put(&format!("/reports/{id}"), definition("job", &job, json!({"type": "today"}))).await.ok::<Value>();
    admin.delete(&format!("/reports/{id}")).await.done();
    assert_eq!(world.database.number("SELECT COUNT(*) FROM reports").await, 0);
    let trail: Page<AuditEntry> = admin.get(&format!("/audit?thing={id}")).await.ok();
    let actions: Vec<_> = trail.items.iter().rev().map(|entry| entry.action.as_str()).collect();
    assert_eq!(actions, ["created", "generated", "generated", "generated", "edited", "deleted"]);
}
