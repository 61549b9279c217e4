//! The origins against real servers, so run these under `scripts/services`, with `postgres mariadb mysql`.

mod changes;
mod harness;
mod imports;
mod login;
mod mysql;
mod postgres;
mod snapshots;
mod trials;
mod types;

use millrace_model::Pipeline;
use millrace_stage::{Json, json};
use millrace_trials::{definitions, records};

use crate::harness::{Db, Kind};

#[test]
fn the_definitions_make_forms_that_work() {
    definitions::check(millrace_stages_capture::stages());
}

#[test]
fn each_example_gives_the_output_that_it_shows() {
    let values = |text| records(text).iter().map(|record| record.to_preview().value).collect::<Vec<Json>>();
    for entry in millrace_stages_capture::stages() {
        for example in entry.examples {
            let kind = if entry.about.stage_type == "postgres_changes" { Kind::Postgres } else { Kind::MariaDb };
            let db = Db::new(kind, "CREATE TABLE orders (id int PRIMARY KEY, item text)");
            for row in values(example.input) {
                db.run(&format!("INSERT INTO orders VALUES ({}, '{}')", row["id"], row["item"].as_str().unwrap()));
            }
            let Pipeline { mut stages, .. } = definitions::lone_stage(entry.about.stage_type, example.settings);
            let mut settings = stages.remove(0).settings;
            settings.retain(|name, _| !["url", "user", "slot", "include"].contains(&name.as_str()));
            assert_eq!(
                db.open(json!(settings), None).drain().values(),
                values(example.outputs[0]),
                "{}",
                example.title
            );
        }
    }
}
