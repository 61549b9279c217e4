//! A pipeline from a data directory carries on where Data Collector stopped.

use std::fs;

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};

use super::exports::{POLL_KEY, config, directory, files_in, query, store, trash};
use super::{pipeline, report};
use crate::{Desk, wait_until};

const DIRECTORY_KEY: &str = "$com.streamsets.pipeline.stage.origin.spooldir.SpoolDirSource.offset.version$";

/// Each record's only field, in the files of a folder.
fn written(desk: &Desk, folder: &str) -> Vec<Value> {
    let files = fs::read_dir(desk.path(folder)).into_iter().flatten();
    let text: String = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    records.map(|record| record.as_object().unwrap().values().next().unwrap().clone()).collect()
}

/// Data Collector had read `a.csv` and the first row of `b.csv`, in a folder that its run was given as a parameter.
fn store_directory(desk: &Desk, root: &str) {
    for (name, rows) in [("a", "1\n2"), ("b", "3\n4"), ("c", "5")] {
        desk.write(&format!("{root}in/{name}.csv"), &format!("id\n{rows}\n"));
    }
    let files = config("Files", &json!({"IN": "elsewhere"}), directory("${IN}"), files_in("files"));
    store(desk, &files, &json!({DIRECTORY_KEY: "1", "b.csv": r#"{"POS":"5"}"#}));
    let state = json!({"status": "RUNNING", "attributes": {"RUNTIME_PARAMETERS": {"IN": "in"}}});
    desk.write("sdc/runInfo/Files0a1b/0/pipelineState.json", &state.to_string());
}

#[tokio::test]
async fn files_logs_and_tables_resume_with_no_hub() {
    let desk = Desk::new();
    store_directory(&desk, "");

    let log = desk.path("log/app.log");
    desk.write("log/app.log.1", "one\ntwo\n");
    desk.write("log/app.log", "three\n");
    // It has been rotated since. The hash is the MD5 of `one` and its line end.
    let file = json!({"path": log, "headHash": "W79aUjKOdDmubnGd/nEiAA==", "headLen": 4, "inode": "(dev=1,ino=1)"});
    let places = json!({format!("{}||null", log.display()): format!("4::{file}")});
    let settings = json!({"conf.fileInfos": [{"fileFullPath": log}], "conf.dataFormat": "TEXT"});
    let tail = config("Log", &json!({}), ("origin_logtail_FileTailDSource", settings), files_in("lines"));
    store(&desk, &tail, &json!({POLL_KEY: places.to_string()}));

    let url = format!("sqlite:{}", desk.path("shop.db").display());
    let mut database = SqliteConnection::connect(&format!("{url}?mode=rwc")).await.unwrap();
    let rows = "CREATE TABLE orders (id INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1), (2), (3), (4)";
    sqlx::raw_sql(rows).execute(&mut database).await.unwrap();
    let url = format!("jdbc:{url}");
    store(&desk, &config("Query", &json!({}), query(&url, ""), files_in("queried")), &json!({POLL_KEY: "2"}));
    let settings = json!({
        "tableJdbcConfigBean.tableConfigs": [{"tablePattern": "orders"}],
        "hikariConfigBean.connectionString": url,
        "hikariConfigBean.username": "loader",
    });
    let tables = config("Tables", &json!({}), ("origin_jdbc_table_TableJdbcDSource", settings), files_in("copied"));
    store(&desk, &tables, &json!({"tableName=orders;;;partitioned=false;;;partitionSequence=-1": "id=3"}));

    let migration = desk.json(&["migrate", "sdc"]);
    assert_eq!((&migration["overview"]["ready"], &migration["skipped"]), (&json!(4), &json!([])), "{migration:#}");
    let remarks = pipeline(&migration, "Files")["remarks"].to_string();
    assert!(remarks.contains("last run: `IN`") && remarks.contains("was running"), "{remarks}");
    for (stem, folder, rest) in [
        ("files", "files", json!(["4", "5"])),
        ("log", "lines", json!(["two", "three"])),
        ("query", "queried", json!([3, 4])),
        ("tables", "copied", json!([4])),
    ] {
        let (file, state) = (format!("migrated/pipelines/{stem}.yaml"), format!("migrated/state/{stem}"));
        desk.json(&["run", &file, "--state-dir", &state, "--connections", "migrated/connections.yaml", "--until-idle"]);
        assert_eq!(json!(written(&desk, folder)), rest, "{stem}");
    }
}

#[test]
fn a_job_resumes_by_the_commands_of_the_report() {
    let desk = Desk::in_memory();
    let (_hub, _engine) = (desk.hub(), desk.engine_named("one"));
    store_directory(&desk, "one/files/");
    desk.json(&["migrate", "sdc"]);

    let commands = super::commands(&report(&desk)).into_iter().filter(|line| !line.contains("millrace run"));
    super::follow(&desk, &commands.collect::<Vec<_>>());
    wait_until("the rest is read", || desk.json(&["job", "status", "Files"])["records"]["input"] == 2);
    desk.json(&["job", "stop", "Files", "--wait"]);
    assert_eq!(written(&desk, "one/files/files"), ["4", "5"]);
}

#[test]
fn an_offset_that_cannot_be_converted_is_reported_and_none_is_written() {
    let desk = Desk::new();
    store(&desk, &config("Odd", &json!({}), directory("in"), trash()), &json!({"orders": "id=5"}));
    store(&desk, &config("Cut", &json!({}), directory("in"), trash()), &json!({}));
    store(&desk, &config("Fresh", &json!({}), directory("in"), trash()), &json!({}));
    desk.write("sdc/runInfo/Cut0a1b/0/offset.json", r#"{"version": 2, "off"#);

    let answer = desk.run(&["migrate", "sdc"]);
    assert!(answer.code == 0 && answer.out.contains("2 offsets could not be converted"), "{}", answer.out);
    let report = report(&desk);
    assert!(report.contains("(pipelines/odd.yaml) | **Not converted.** This offset will not do for Directory"));
    assert!(report.contains("(pipelines/cut.yaml) | **Not converted.** Its `offset.json` does not open"), "{report}");
    assert!(!desk.path("migrated/state").exists() && !desk.path("migrated/offsets").exists());
}

#[test]
fn a_damaged_file_is_told_of_with_its_pipeline_and_a_stray_offset_is_listed() {
    let desk = Desk::new();
    store_directory(&desk, "");
    desk.write("sdc/runInfo/Files0a1b/0/pipelineState.json", r#"{"status": "STOP"#);
    store(&desk, &config("Plain", &json!({}), directory("in"), trash()), &json!({}));
    desk.write("sdc/pipelines/Plain0a1b/rules.json", "{");
    desk.write("sdc/pipelines/Plain0a1b/uiinfo.json", "[]");
    store(&desk, &config("Cut", &json!({}), directory("in"), trash()), &json!({"a": "1"}));
    desk.write("sdc/pipelines/Cut0a1b/pipeline.json", "{");
    desk.write("sdc/runInfo/Gone/0/offset.json", r#"{"version": 2, "offsets": {"a": "1"}}"#);

    let (migration, report) = (desk.json(&["migrate", "sdc"]), report(&desk));
    let remarks = |name| pipeline(&migration, name)["remarks"].to_string();
    assert!(remarks("Files").contains("`pipelineState.json` is damaged"), "{report}");
    assert!(remarks("Plain").contains("`rules.json` is damaged") && remarks("Plain").contains("`uiinfo.json`"));
    for words in [
        "(pipelines/files.yaml)\n\n- **To mend:** The values that its last run was given are lost.",
        "| To mend | Pipeline settings › parameters: The values",
        "(pipelines/files.yaml) | **Check it first:**",
        "For [Plain](pipelines/plain.yaml), as an example",
        "| `runInfo/Gone/0/offset.json` | it is an offset",
        "| `runInfo/Cut0a1b/0/offset.json` | it is an offset",
    ] {
        assert!(report.contains(words), "{words}\n{report}");
    }
}
