//! Logging in, listing tables, and importing StreamSets' settings.

use millrace_model::{codes, validate};
use millrace_stage::{Json, Settings, json};

use crate::{REGISTRY, Schema, drain, server, values};

fn settings(json: Json) -> Settings {
    json.as_object().unwrap().clone()
}

#[test]
fn a_test_tells_what_answered_or_which_setting_is_at_fault() {
    let mut schema = Schema::with("");
    let user = schema.name.clone();
    schema.run(&format!("CREATE ROLE {user} LOGIN PASSWORD 'p@ss word' IN ROLE with_password"));
    let file = std::env::temp_dir().join(&user);
    std::fs::write(&file, "p@ss word\n").unwrap();
    schema.context.credentials = [format!("db=file:{}", file.display()).parse().unwrap()].into_iter().collect();
    let test = |url: &str, user: &str, password: &str| {
        let given = settings(json!({"url": url, "user": user, "password": password}));
        (REGISTRY.connection("database").unwrap().test)(&given, &schema.context)
    };
    let (url, listed) = (format!("jdbc:{}", server()), "${credential:get('any', 'all', 'db')}");
    for password in ["p@ss word", listed] {
        assert!(test(&url, &user, password).unwrap().starts_with("PostgreSQL 1"));
    }
    for (url, user, password, field, part) in [
        (url.as_str(), user.as_str(), "wrong", "password", "password authentication failed"),
        (&url, "nobody", "", "user", "does not exist"),
        (&url, listed, "", "user", "works only as the whole of a password"),
        (&url, &user, "${credential:get('', '', 'PATH')}", "password", "lists no such credential"),
        (&format!("{url}?sslmode=require"), &user, "", "url", "TLS"),
        ("jdbc:oracle:thin:@localhost", "", "", "url", "The JDBC dialect oracle"),
    ] {
        let error = test(url, user, password).unwrap_err();
        assert!(error.field == field && error.message.contains(part), "{error}");
    }
    std::fs::remove_file(file).unwrap();
}

#[test]
fn each_listed_table_can_be_read_whatever_its_name() {
    let schema = Schema::with(r#"CREATE TABLE "a""${b}.c" AS SELECT 1 AS id; CREATE VIEW v AS SELECT 2 AS id"#);
    let entry = REGISTRY.connection("database").unwrap();
    let mut items = (entry.contents)(&settings(json!({"url": server()})), 5000, &schema.context).unwrap();
    assert!(items.iter().all(|item| item[0] != "pg_catalog"));
    items.retain(|item| item[0] == schema.name);
    let read =
        |item: &Vec<String>| values(&drain(&mut *schema.origin((entry.reader)(item).settings.into(), None)).lanes[0]);
    assert_eq!(items.iter().flat_map(read).collect::<Vec<_>>(), [json!({"id": 1}), json!({"id": 2})]);
}

#[test]
fn an_export_keeps_its_settings_and_names_its_connection() {
    let stage = |name: &str, kind: &str, configuration: Json| {
        let pairs = settings(configuration).into_iter().map(|(name, value)| json!({"name": name, "value": value}));
        let (inputs, outputs) = if name == "read" { (vec![], vec!["lane"]) } else { (vec!["lane"], vec![]) };
        json!({"instanceName": name, "stageName": format!("com_streamsets_pipeline_stage_{kind}"), "stageVersion": "14",
               "configuration": pairs.collect::<Vec<_>>(), "inputLanes": inputs, "outputLanes": outputs})
    };
    let read = json!({
        "hikariConfigBean.connectionSelection": "1234:org", "hikariConfigBean.connection.username": "stale",
        "jdbcSourceConfigBean.query": "SELECT 1", "jdbcSourceConfigBean.isIncrementalMode": false,
        "jdbcSourceConfigBean.offsetColumn": "id", "jdbcSourceConfigBean.initialOffset": "0",
    });
    let write = json!({
        "hikariConfigBean.connectionString": "jdbc:mysql://db.test/x", "hikariConfigBean.username": "ann",
        "tableNameTemplate": "t", "columnNames": [{"paramValue": "?"}], "defaultOperation": "UPDATE",
    });
    let stages =
        [stage("read", "origin_jdbc_JdbcDSource", read), stage("write", "destination_jdbc_JdbcDTarget", write)];
    let file = json!({"pipelineConfig": {"title": "x", "configuration": [], "stages": stages}}).to_string();
    let opened = millrace_import::open(file.as_bytes(), &REGISTRY).unwrap().pipelines.remove(0);
    assert_eq!(json!(opened.pipeline.stages[0].settings), json!({"connection": "1234:org", "query": "SELECT 1"}));
    let expected = json!({
        "url": "jdbc:mysql://db.test/x", "user": "ann", "password": "SECRET-LEFT-OUT", "table": "t", "operation": "update",
        "ignore_extra_fields": true, "upserts": false, "unknown_operation": "discard",
    });
    assert_eq!(json!(opened.pipeline.stages[1].settings), expected);
    let verdict = validate(&opened.pipeline, REGISTRY.catalog());
    assert_eq!(verdict.unsupported_features(), ["The JDBC dialect mysql"]);
    assert_eq!(verdict.issues[0].code, codes::UNMATCHED_CONNECTION);
}
