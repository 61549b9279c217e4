//! Creating, finding, editing and deleting schedules and sequences.

use millrace_protocol::{Forecast, MAX_SEQUENCE_STEPS};

use super::*;
use crate::harness::on_every_database;

on_every_database!(they_are_found_by_their_own_organization_and_go_with_their_target);

async fn listed(user: &Client, route: &str) -> Vec<String> {
    user.get(route).await.ok::<Page<Value>>().items.iter().map(|one| one["id"].as_str().unwrap().to_owned()).collect()
}

async fn they_are_found_by_their_own_organization_and_go_with_their_target(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let [job, other] = jobs(admin, ["Load", "Report"]).await;
    let night = sequence(admin, steps("Night", &[(&[&job], false), (&[&job, &other], false)])).await;
    let paused = schedule(admin, "start_job", &job, "ignore").await;
    admin.post(&format!("/schedules/{paused}/pause"), Value::Null).await.ok::<Schedule>();
    let mut distant = daily("start_sequence", &night, "ignore");
    distant["timing"]["from"] = json!("2080-01-01T00:00");
    let distant = admin.post("/schedules", distant).await.ok::<Schedule>().id;
    let stop = schedule(admin, "stop_job", &job, "ignore").await;
    make_due(&world, &[&stop]).await;
    await_outcomes(admin, &stop, &[TriggerOutcome::Skipped]).await;

    for (route, expected) in [
        ("/schedules".to_owned(), &[&*stop, &distant, &paused][..]),
        ("/schedules?search=STOP".to_owned(), &[&stop]),
        ("/schedules?status=paused".to_owned(), &[&paused]),
        ("/schedules?status=ended".to_owned(), &[]),
        (format!("/schedules?target={job}"), &[&stop, &paused]),
        (format!("/schedules?starts={job}"), &[&distant, &paused]),
        (format!("/schedules?starts={job}&status=running"), &[&distant]),
        (format!("/sequences?job={other}&search=nig"), &[&night]),
        (format!("/sequences?job={night}"), &[]),
    ] {
        assert_eq!(listed(admin, &route).await, expected, "{route}");
        assert_eq!(listed(&outsider, &route).await, [""; 0], "{route}");
    }
    assert_eq!(outsider.get("/schedules/triggers").await.ok::<Page<Value>>().total, 0);
    outsider.get(&format!("/schedules/triggers?schedule={stop}")).await.refused(404);
    outsider.get(&format!("/sequences/{night}/runs")).await.refused(404);
    for (route, verbs, body) in [
        (format!("/schedules/{stop}"), ["pause", "resume"], daily("stop_job", &job, "ignore")),
        (format!("/sequences/{night}"), ["start", "stop"], steps("Theirs", &[(&[&job], false)])),
    ] {
        outsider.get(&route).await.refused(404);
        outsider.put(&route, body).await.refused(404);
        outsider.delete(&route).await.refused(404);
        for verb in verbs {
            outsider.post(&format!("{route}/{verb}"), Value::Null).await.refused(404);
        }
    }
    outsider.post("/schedules", daily("start_job", &job, "ignore")).await.refused(404);
    outsider.post("/sequences", steps("Theirs", &[(&[&job], false)])).await.refused(400);

    let refusal = admin.delete(&format!("/jobs/{job}")).await.refused(409).message;
    assert_eq!(refusal, "This job is in the sequence “Night”. Take it out first.");
    admin.put(&format!("/sequences/{night}"), steps("Night", &[(&[&other], false)])).await.ok::<Sequence>();
    admin.delete(&format!("/jobs/{job}")).await.done();
    assert_eq!(listed(admin, "/schedules").await, [distant]);
    tell(admin, &night, "start").await;
    tell(admin, &night, "stop").await;
    admin.delete(&format!("/sequences/{night}")).await.done();
    admin.delete(&format!("/jobs/{other}")).await.done();
    for table in ["schedules", "schedule_triggers", "sequences", "sequence_jobs", "sequence_runs"] {
        assert_eq!(world.database.column(table, "organization_id").await, [""; 0], "{table}");
    }
}

#[tokio::test]
async fn bad_input_names_its_field() {
    let world = World::new().await;
    let admin = &world.admin;
    let [job] = jobs(admin, ["Load"]).await;
    for (place, value, field) in [
        ("/name", " ", "name"),
        ("/timing/cron", "0 25 * * *", "timing.cron"),
        ("/timing/cron", "0 0 31 4 *", "timing.cron"),
        ("/timing/dialect", "unix", "timing.dialect"),
        ("/timing/time_zone", "Berlin", "timing.time_zone"),
        ("/missed", "queue", "missed"),
    ] {
        let mut body = daily("start_job", &job, "ignore");
        *body.pointer_mut(place).unwrap() = json!(value);
        assert_eq!(admin.post("/schedules", body).await.bad_field(), field);
    }
    assert_eq!(
        admin.post("/schedules", daily("start_sequence", &job, "ignore")).await.refused(404).field.unwrap(),
        "target"
    );

    let one = (&[&job][..], false);
    for (body, field) in [
        (steps("", &[one]), "name"),
        (steps("Night", &[]), "steps"),
        (steps("Night", &[one; MAX_SEQUENCE_STEPS + 1]), "steps"),
        (steps("Night", &[one, (&[], false)]), "steps[1].jobs"),
        (steps("Night", &[(&[&job, &job], false)]), "steps[0].jobs"),
        (steps("Night", &[(&[&"gone".to_owned()], false)]), "steps[0].jobs"),
        (json!({"name": "Night", "steps": [{"jobs": [job]}], "limit_minutes": 0}), "limit_minutes"),
    ] {
        assert_eq!(admin.post("/sequences", body).await.bad_field(), field);
    }
    assert_eq!([listed(admin, "/schedules").await.len(), listed(admin, "/sequences").await.len()], [0, 0]);
}

#[tokio::test]
async fn a_forecast_is_what_the_schedule_then_does_and_an_edit_keeps_its_place() {
    let world = World::new().await;
    let admin = &world.admin;
    let [job] = jobs(admin, ["Load"]).await;
    let mut body = daily("start_job", &job, "ignore");
    body["timing"] =
        json!({"cron": "30 6 ? * 2 *", "dialect": "control_hub", "time_zone": "Asia/Tokyo", "from": "2080-01-01"});
    let forecast: Forecast = admin.post("/schedules/forecast", body["timing"].clone()).await.ok();
    assert_eq!((forecast.reading.as_str(), forecast.firings.len(), forecast.problem), ("At 06:30, on Monday", 5, None));
    assert_eq!(forecast.firings[4].local, "Mon 2080-01-29 06:30 JST");
    let created: Schedule = admin.post("/schedules", body.clone()).await.ok();
    assert_eq!(created.next.as_ref(), forecast.firings.first());

    let route = format!("/schedules/{}", created.id);
    set_next(&world, &[&created.id], &forecast.firings[1].at.to_string()).await;
    body["name"] = json!("Mondays");
    assert_eq!(admin.put(&route, body.clone()).await.ok::<Schedule>().next.as_ref(), forecast.firings.get(1));
    body["timing"]["cron"] = json!("0 7 ? * 3");
    assert_eq!(admin.put(&route, body.clone()).await.ok::<Schedule>().next.unwrap().local, "Tue 2080-01-02 07:00 JST");

    body["timing"]["dialect"] = json!("standard");
    let wrong: Forecast = admin.post("/schedules/forecast", body["timing"].clone()).await.ok();
    assert_eq!(wrong.problem, Some(admin.put(&route, body).await.refused(400)));
}
