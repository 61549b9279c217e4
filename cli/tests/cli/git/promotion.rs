//! From one hub to another, through a repository.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, SqliteConnection};

use super::{SECRET, assert_holds};
use crate::{Desk, wait_until};

const ORDERS: &str = r"
format: 1
name: Orders
description: Calls the shop with password=t0p/s3cret+x
parameters: {OUT: /nowhere, API_TOKEN: t0p/s3cret+x, SHOP: 'https://me:t0p%2Fs3cret%2Bx@shop.test/orders'}
stages:
- id: read
  type: database_query
  settings: {connection: Sales, query: SELECT card FROM orders, interval_seconds: 3600}
- id: mask
  type: fragment
  inputs: [read]
  fragment:
    document:
      format: 1
      kind: fragment
      name: Mask cards
      stages:
      - id: hide
        type: field_masker
        settings: {masks: [{fields: [/card], mask: custom, custom_mask: 'xxxx##'}]}
- id: write
  type: local_fs
  inputs: [mask]
  settings: {directory: '${OUT}'}
tests:
- name: Masks a card
  input: {records: [{card: '123456'}]}
  expect: {write: [{card: xxxx56}]}
";

/// A connection to a database with one order.
fn connect(desk: &Desk, name: &str, card: &str) {
    let url = format!("sqlite:{}", desk.path("sales.db").display());
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut database = SqliteConnection::connect(&format!("{url}?mode=rwc")).await.unwrap();
        let sql = format!("CREATE TABLE orders (card TEXT); INSERT INTO orders VALUES ('{card}')");
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut database).await.unwrap();
        database.close().await.unwrap();
    });
    let settings = json!({"url": url, "password": SECRET});
    desk.must(Method::POST, "/connections", &json!({"name": name, "type": "database", "settings": settings}));
}

/// Makes its things as its users would, without `apply`.
fn furnish(dev: &Desk) {
    connect(dev, "Sales", "111111");
    dev.write("orders.yaml", ORDERS);
    let pipeline = dev.json(&["pipeline", "import", "orders.yaml"])[0]["id"].as_str().unwrap().to_owned();
    dev.json(&["pipeline", "publish", &pipeline, "-m", "First"]);
    let job = dev.create("Nightly", &pipeline, json!({"labels": ["dev"], "parameters": {"API_TOKEN": SECRET}})).id;
    dev.must(Method::POST, "/templates", &json!({"name": "By region", "pipeline": pipeline, "labels": ["dev"]}));
    let timing = json!({"cron": "0 0 29 2 *", "dialect": "standard", "time_zone": "UTC"});
    dev.must(
        Method::POST,
        "/schedules",
        &json!({"name": "Leap day", "action": "start_job", "target": job, "timing": timing}),
    );
}

/// Gives the plan.
fn promote(prod: &Desk, values: &str) -> Value {
    let mut apply = prod.command(&["apply", "clone", "--values", values, "--yes", "--json"]);
    let output = apply.env("SHOP_SECRET", "pr0d-s3cret").output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && !out.contains("s3cret"), "{out}{err}");
    serde_json::from_str(&out).unwrap()
}

fn run_nightly(prod: &Desk) -> String {
    let job = prod.get("/jobs")["items"][0]["id"].as_str().unwrap().to_owned();
    prod.succeed(&["job", "reset-origin", &job]);
    prod.succeed(&["job", "start", &job]);
    wait_until("the order is written", || prod.records_read(&job) == 1);
    prod.succeed(&["job", "stop", &job, "--wait", "--timeout", "60"]);
    prod.tree("out").into_values().collect()
}

#[test]
fn a_pipeline_is_promoted_through_git_and_runs_there() {
    let (dev, prod) = (Desk::new(), Desk::new());
    let (_dev_hub, _prod_hub) = (dev.hub(), prod.hub());
    let _engine = prod.engine_named("one");
    prod.succeed(&["engines", "labels", "one", "live"]);
    furnish(&dev);
    dev.succeed(&["pull", "repo"]);
    let pulled = dev.tree("repo");
    let expected = [
        "fragments/mask-cards.yaml",
        "jobs/nightly.yaml",
        "pipelines/orders.test.yaml",
        "pipelines/orders.yaml",
        "schedules/leap-day.yaml",
        "templates/by-region.yaml",
    ];
    assert!(pulled.keys().eq(expected), "{:?}", pulled.keys());
    let all: String = pulled.values().cloned().collect();
    for absent in ["s3cret", &STANDARD_NO_PAD.encode(SECRET), "millrace-secret", "millrace-connection", "source:"] {
        assert!(!all.contains(absent), "{absent} is in\n{all}");
    }
    assert_holds(&dev.succeed(&["apply", "repo", "--prune"]), &["5 unchanged", "The hub matches the folder."]);
    assert_holds(&dev.succeed(&["test", "repo"]), &["Masks a card"]);

    let secrets = "
pipelines:
  Orders:
    secrets: {parameters.API_TOKEN: {env: SHOP_SECRET}, parameters.SHOP: {env: SHOP_SECRET}}
jobs:
  Nightly:
    secrets: {parameters.API_TOKEN: {env: SHOP_SECRET}}
";
    let own = format!(
        "    parameters: {{OUT: {:?}}}\nconnections: {{Sales: Live sales}}\nlabels: {{dev: live}}\n",
        prod.path("out")
    );
    dev.write("repo/values/prod.yaml", &format!("{secrets}{own}"));
    dev.git("repo", &["init"]);
    dev.commit("repo");
    prod.git(".", &["clone", dev.path("repo").to_str().unwrap(), "clone"]);
    connect(&prod, "Live sales", "987654");
    assert_eq!(promote(&prod, "clone/values/prod.yaml")["applied"], true);
    assert_eq!(run_nightly(&prod), "{\"card\":\"xxxx54\"}\n");
    assert_eq!(prod.get("/schedules")["items"][0]["target"]["name"], "Nightly");
    assert_eq!(prod.get("/templates")["items"][0]["labels"], json!(["live"]));
    let trail = prod.get("/audit");
    assert_eq!(promote(&prod, "clone/values/prod.yaml")["applied"], false);
    assert_eq!(prod.get("/audit"), trail);

    dev.replace("repo/fragments/mask-cards.yaml", "xxxx##", "xx####");
    dev.succeed(&["apply", "repo", "--yes", "--update-fragments"]);
    dev.succeed(&["pull", "repo"]);
    dev.commit("repo");
    prod.git("clone", &["pull"]);
    promote(&prod, "clone/values/prod.yaml");
    assert_holds(&run_nightly(&prod), &["xx7654"]);

    // With no values but the secrets, the two hubs give the same files.
    prod.write("secrets.yaml", secrets);
    prod.must(
        Method::POST,
        "/connections",
        &json!({"name": "Sales", "type": "database", "settings": {"url": "sqlite:none"}}),
    );
    promote(&prod, "secrets.yaml");
    prod.succeed(&["pull", "again"]);
    dev.succeed(&["pull", "again"]);
    assert_eq!(prod.tree("again"), dev.tree("again"));
    prod.succeed(&["pull", "clone"]);
    assert_eq!(prod.git("clone", &["status", "--porcelain"]), "");
}
