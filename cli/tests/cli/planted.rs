//! One password is put in every place that takes one and is used for real. It is then looked for everywhere.

use std::cell::RefCell;
use std::fs;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::engine_api::contents;
use crate::rest::exchange;
use crate::{Desk, wait_until};

const SECRET: &str = "pl4nted/s3cret+x?~ &é";
const VERBOSE: (&str, &str) = ("MILLRACE_LOG", "debug");

/// Plain, URL-encoded, and in base64 at each of the three places at which it can start in a longer text.
fn spellings() -> Vec<Vec<u8>> {
    let in_form: String = url::form_urlencoded::byte_serialize(SECRET.as_bytes()).collect();
    let whole_groups = (0..3).map(|skipped| &SECRET.as_bytes()[skipped..][..(SECRET.len() - skipped) / 3 * 3]);
    let in_base64 = whole_groups.flat_map(|bytes| [STANDARD_NO_PAD.encode(bytes), URL_SAFE_NO_PAD.encode(bytes)]);
    [SECRET.to_owned(), in_form.replace('+', "%20"), in_form]
        .into_iter()
        .chain(in_base64)
        .map(String::into_bytes)
        .collect()
}

fn holds_secret(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    spellings().iter().any(|spelling| text.contains(&*String::from_utf8_lossy(spelling)))
}

/// Keeps every answer.
struct Witness<'a> {
    desk: &'a Desk,
    answers: RefCell<Vec<(String, Vec<u8>)>>,
}

impl Witness<'_> {
    fn call(&self, method: Method, url: String, token: &str, body: &Value) -> (u16, Value) {
        let (status, bytes) = exchange(method, &url, token, body);
        let json = serde_json::from_slice(&bytes).unwrap_or_default();
        self.answers.borrow_mut().push((url, bytes));
        (status, json)
    }

    fn try_hub(&self, method: Method, path: &str, body: &Value) -> (u16, Value) {
        let token = fs::read_to_string(self.desk.path("hub/admin.token")).unwrap();
        self.call(method, format!("{}{path}", self.desk.url()), token.trim(), body)
    }

    fn hub(&self, method: Method, route: &str, body: Value) -> Value {
        let (status, answer) = self.try_hub(method, &format!("/api/v1{route}"), &body);
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }

    fn engine(&self, grant: Value, route: &str, body: Value) -> (u16, Value) {
        let ticket = self.hub(Method::POST, &format!("/engines/{}/tickets", text(&self.desk.only_engine())), grant);
        self.call(Method::POST, format!("{}/api/v1{route}", text(&ticket["url"])), text(&ticket["token"]), &body)
    }

    /// Calls every documented GET, with each of these ids for each of its parameters. Tells how many succeeded.
    fn read_everything(&self, ids: &[(&str, &str)]) -> usize {
        let (_, document) = self.try_hub(Method::GET, "/api/openapi.json", &Value::Null);
        let readable = document["paths"].as_object().unwrap().iter().filter(|(_, item)| item.get("get").is_some());
        let mut paths: Vec<_> = readable.map(|(path, _)| path.clone()).collect();
        for name in ["{id}", "{version}", "{run}"] {
            let fill = |path: String| match path.contains(name) {
                true => ids.iter().filter(|(own, _)| *own == name).map(|(_, id)| path.replace(name, id)).collect(),
                false => vec![path],
            };
            paths = paths.into_iter().flat_map(fill).collect();
        }
        paths.iter().filter(|path| self.try_hub(Method::GET, path, &Value::Null).0 == 200).count()
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

/// Gives the database's URL, and a role that needs the secret. Its schema has the same name.
fn prepare_database() -> (String, String) {
    let server =
        std::env::var("MILLRACE_TEST_POSTGRES").expect("this test needs PostgreSQL; run it under scripts/services");
    let role = format!("r{}", fastrand::u64(..));
    let statements = format!(
        "CREATE ROLE {role} LOGIN PASSWORD '{SECRET}' IN ROLE with_password; CREATE SCHEMA AUTHORIZATION {role};
         SET ROLE {role}; CREATE TABLE source AS SELECT generate_series(1, 3) id; CREATE TABLE copy (id int CHECK (id < 3))"
    );
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        sqlx::raw_sql(AssertSqlSafe(statements))
            .execute(&mut PgConnection::connect(&server).await.unwrap())
            .await
            .unwrap();
    });
    (server.replace("millrace@", ""), role)
}

#[test]
fn a_planted_secret_is_in_no_file_no_log_and_no_answer() {
    assert!(holds_secret(STANDARD_NO_PAD.encode(format!("user:{SECRET}!")).as_bytes()), "the search itself works");
    let (desk, (url, user)) = (Desk::new(), prepare_database());
    let mut hub = desk.command(&["hub", "--data-dir", "hub", "--port", &desk.port]);
    hub.envs([VERBOSE]);
    let hub = desk.launch(hub);
    wait_until("the hub answers", || desk.call_hub(Method::GET, "/jobs", &Value::Null).0 == 200);
    let engine = desk.engine_with(&["--credential", "db=env:PLANTED"], &[VERBOSE, ("PLANTED", SECRET)]);
    let witness = Witness { desk: &desk, answers: RefCell::default() };
    let (author, connect) = (json!({"allow": "author"}), json!({"allow": "connect"}));

    let login = |password: &str| json!({"url": url, "user": user, "password": password});
    let connection = witness.hub(
        Method::POST,
        "/connections",
        json!({"name": "Sales", "type": "database", "settings": login(SECRET)}),
    );
    let (saved, mut unsaved) = (
        json!({"saved": connection["id"]}),
        json!({"unsaved": {"type": "database", "settings": connection["settings"]}}),
    );
    assert_eq!(witness.engine(connect.clone(), "/connection/test", unsaved.clone()).0, 200);
    unsaved["unsaved"]["settings"]["url"] = json!(format!("{url}2"));
    assert!(
        text(&witness.engine(connect.clone(), "/connection/test", unsaved).1["message"]).contains("another address")
    );
    assert_eq!(
        witness.engine(connect.clone(), "/connection/contents", saved.clone()).1["items"],
        json!([[user, "copy"], [user, "source"]])
    );
    let (_, shown) =
        witness.engine(connect, "/connection/preview", json!({"connection": saved, "item": [user, "source"]}));
    assert_eq!(shown["stages"]["table"]["outputs"][0][2]["value"], json!({"id": 3}));

    let in_url: String = url::form_urlencoded::byte_serialize(SECRET.as_bytes()).collect();
    let logins = [
        login(SECRET),
        login("${LOGIN}"),
        login("${credential:get('', '', 'db')}"),
        json!({"url": format!("{url}?user={user}&password={in_url}")}),
    ];
    let write = |(at, mut settings): (usize, Value)| {
        settings["table"] = json!("copy");
        json!({"id": format!("write{at}"), "type": "database_producer", "inputs": ["read"], "settings": settings})
    };
    let read = json!({"connection": format!("millrace-connection:{}", text(&connection["id"])), "query": "TABLE source", "interval_seconds": 999});
    let stages: Vec<_> = [json!({"id": "read", "type": "database_query", "settings": read})]
        .into_iter()
        .chain(logins.into_iter().enumerate().map(write))
        .collect();
    let document = json!({"format": 1, "name": "Planted", "parameters": {"LOGIN": SECRET}, "stages": stages});
    let created = witness.hub(Method::POST, "/pipelines", json!({"name": "Planted", "document": document}));
    let (pipeline, sealed) = (text(&created["summary"]["id"]), &created["document"]);
    assert_eq!(witness.engine(author.clone(), "/validate", json!({"document": sealed})).1["issues"], json!([]));
    assert_eq!(witness.engine(author.clone(), "/preview", json!({"document": sealed})).0, 200);

    // An author tries to have a stage say it.
    for (at, setting, value) in [
        (0, "query", json!("SELECT '${LOGIN}'")),
        (0, "query", json!("SELECT '${credential:get(\"\", \"\", \"db\")}'")),
        (1, "table", sealed["stages"][1]["settings"]["password"].clone()),
        (2, "table", json!("${LOGIN}")),
        (2, "password", json!("${LOGIN + 1}")),
        (4, "table", sealed["stages"][4]["settings"]["url"].clone()),
    ] {
        let mut prying = sealed.clone();
        prying["stages"][at]["settings"][setting] = value;
        assert_eq!(
            witness.engine(author.clone(), "/preview", json!({"document": prying, "write": true})).0,
            422,
            "{at} {setting}"
        );
    }

    let version = witness.hub(Method::POST, &format!("/pipelines/{pipeline}/versions"), json!({"message": "First"}));
    let definition = json!({"name": "Planted", "pipeline": pipeline, "parameters": {"LOGIN": SECRET}});
    let (template, job) =
        (witness.hub(Method::POST, "/templates", definition.clone()), witness.hub(Method::POST, "/jobs", definition));
    let job = text(&job["id"]);
    desk.json(&["job", "start", job]);
    wait_until("the rows are written", || desk.records_read(job) == 3);
    assert_eq!(desk.json(&["job", "status", job])["records"]["error"], 4);
    assert_eq!(
        witness.engine(json!({"allow": "monitor", "job": job}), &format!("/jobs/{job}/errors"), json!({})).0,
        200
    );
    let while_running = contents(desk.dir.path());
    desk.json(&["job", "stop", job]);
    desk.wait_until_inactive(job);

    witness.hub(Method::POST, "/pipelines/export", json!({"pipelines": [{"id": pipeline}]}));
    witness.hub(Method::POST, "/jobs/export", json!({"jobs": {"ids": [job]}}));
    let (runs, engine_id) = (witness.hub(Method::GET, &format!("/jobs/{job}/runs"), Value::Null), desk.only_engine());
    let things =
        [pipeline, job, text(&connection["id"]), text(&template["id"]), text(&engine_id)].map(|id| ("{id}", id));
    let parts = [("{version}", text(&version["id"])), ("{run}", text(&runs[0]["id"]))];
    assert!(witness.read_everything(&[&things[..], &parts].concat()) > 50);
    assert_eq!((engine.terminate(), hub.terminate()), (Some(0), Some(0)));

    let files: Vec<_> = while_running
        .into_iter()
        .chain(contents(desk.dir.path()))
        .map(|(path, bytes)| (path.display().to_string(), bytes))
        .collect();
    assert!(
        ["hub.db", "processes.log"]
            .iter()
            .all(|name| files.iter().any(|(path, bytes)| path.ends_with(name) && !bytes.is_empty()))
    );
    let leaks = files.into_iter().chain(witness.answers.take()).filter(|(_, bytes)| holds_secret(bytes));
    assert_eq!(leaks.map(|(place, _)| place).collect::<Vec<_>>(), [""; 0]);
}
