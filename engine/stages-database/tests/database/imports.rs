//! StreamSets' settings.

use millrace_model::{Pipeline, codes, validate};
use millrace_stage::{Json, json};
use millrace_stages_database::stages;
use millrace_trials::Bench;

use crate::place::settings;
use crate::{Dialect, Place, REGISTRY};

const QUERY: &str = "origin_jdbc_JdbcDSource";
const TABLES: &str = "origin_jdbc_table_TableJdbcDSource";
const PRODUCER: &str = "destination_jdbc_JdbcDTarget";

/// A chain of stages, each with its name and its settings.
fn export(chain: &[(&str, Json)]) -> Pipeline {
    let stage = |(at, (kind, configuration)): (usize, &(&str, Json))| {
        let pairs =
            settings(configuration.clone()).into_iter().map(|(name, value)| json!({"name": name, "value": value}));
        let lane = |is_there: bool, number: usize| Vec::from_iter(is_there.then(|| format!("lane{number}")));
        json!({"instanceName": format!("stage{at}"), "stageName": format!("com_streamsets_pipeline_stage_{kind}"), "stageVersion": "14",
               "configuration": pairs.collect::<Vec<_>>(), "inputLanes": lane(at > 0, at), "outputLanes": lane(at + 1 < chain.len(), at + 1)})
    };
    let stages: Vec<_> = chain.iter().enumerate().map(stage).collect();
    let file = json!({"pipelineConfig": {"title": "x", "configuration": [], "stages": stages}}).to_string();
    millrace_import::open(file.as_bytes(), &REGISTRY).unwrap().pipelines.remove(0).pipeline
}

#[test]
fn an_export_keeps_its_settings_and_names_its_connection() {
    let read = json!({
        "hikariConfigBean.connectionSelection": "1234:org", "hikariConfigBean.connection.username": "stale",
        "jdbcSourceConfigBean.query": "SELECT 1", "jdbcSourceConfigBean.isIncrementalMode": false,
        "jdbcSourceConfigBean.offsetColumn": "id", "jdbcSourceConfigBean.initialOffset": "0",
    });
    let write = json!({
        "hikariConfigBean.connectionString": "jdbc:mysql://db.test/x", "hikariConfigBean.username": "ann",
        "hikariConfigBean.driverProperties": [{}, {"key": "useSSL", "value": "false"}],
        "hikariConfigBean.transactionIsolation": "TRANSACTION_READ_COMMITTED", "changeLogFormat": "MySQLBinLog",
        "tableNameTemplate": "t", "columnNames": [{"paramValue": "?"}], "defaultOperation": "UPDATE", "rollbackOnError": true,
    });
    let pipeline = export(&[(QUERY, read), (PRODUCER, write)]);
    assert_eq!(json!(pipeline.stages[0].settings), json!({"connection": "1234:org", "query": "SELECT 1"}));
    let expected = json!({
        "url": "jdbc:mysql://db.test/x?useSSL=false", "user": "ann", "password": "SECRET-LEFT-OUT", "isolation": "read_committed",
        "table": "t", "operation": "update", "ignore_extra_fields": true, "upserts": false, "unknown_operation": "discard",
        "change_log": "mysql", "reject_whole_batch": true, "commit_each_batch": true,
    });
    assert_eq!(json!(pipeline.stages[1].settings), expected);
    let verdict = validate(&pipeline, REGISTRY.catalog());
    assert_eq!(
        (verdict.unsupported_features().len(), verdict.issues[0].code.as_str()),
        (0, codes::UNMATCHED_CONNECTION)
    );
}

#[test]
fn what_cannot_be_honoured_is_reported() {
    let read = json!({
        "hikariConfigBean.connectionString": "jdbc:sqlserver://db.test;databaseName=x",
        "tableJdbcConfigBean.tableConfigs": [{"tablePattern": "%", "extraOffsetColumnConditions": "${offset:column(0)} > 1"}],
    });
    let write = json!({
        "hikariConfigBean.connectionString": "jdbc:mysql://db.test/x?tinyInt1isBit=false", "changeLogFormat": "MSSQL",
        "hikariConfigBean.driverProperties": [{"key": "sessionVariables", "value": "a=1"}],
    });
    let verdict = validate(&export(&[(TABLES, read), (PRODUCER, write)]), REGISTRY.catalog());
    for feature in [
        "The JDBC dialect sqlserver",
        "offset:column for a primary key, in a table's conditions",
        "An option of a JDBC URL that Millrace does not know",
        "Additional JDBC properties",
        "The change log format MSSQL of a JDBC stage",
    ] {
        assert!(verdict.unsupported_features().iter().any(|it| *it == feature), "{feature}");
    }
}

#[test]
fn an_export_with_each_other_stage_runs() {
    let place = Place::with(
        Dialect::MySql,
        "CREATE TABLE orders (id int PRIMARY KEY, item text); INSERT INTO orders VALUES (1, 'old'), (2, 'pen'), (3, 'o''k'), (4, 'new');
         CREATE TABLE prices (item text, price decimal(4, 2)); INSERT INTO prices VALUES ('pen', 3.75);
         CREATE TABLE bills (number int AUTO_INCREMENT PRIMARY KEY, label text, cost int); CREATE TABLE notes (note text)",
    );
    let connected = |prefix: &str, mut settings: Json| {
        settings[format!("{prefix}hikariConfigBean.connection.connectionString")] =
            json!(format!("jdbc:{}", place.url));
        settings[format!("{prefix}hikariConfigBean.connection.useCredentials")] = json!(false);
        settings
    };
    let read = json!({"tableJdbcConfigBean.numberOfThreads": 4, "tableJdbcConfigBean.tableConfigs": [{
        "schema": place.name, "isTablePatternListProvided": true, "tablePatternList": ["orders", ""], "tablePattern": "%",
        "overrideDefaultOffsetColumns": true, "offsetColumns": ["id"], "offsetColumnToInitialOffsetValue": [{"key": "id", "value": "1"}],
        "extraOffsetColumnConditions": "${offset:column(0)} < 4", "partitioningMode": "BEST_EFFORT",
    }]});
    let look_up = json!({
        "query": "SELECT price FROM prices WHERE item = '${record:value('/item')}'", "cacheConfig.enabled": true,
        "cacheConfig.expirationTime": 2, "cacheConfig.timeUnit": "MINUTES",
        "columnMappings": [{"columnName": "price", "field": "/cost", "dataType": "INTEGER", "defaultValue": "-1"}],
    });
    let tee = json!({
        "tableNameTemplate": "bills", "customMappings": [{"columnName": "label", "field": "/item", "paramValue": "upper(?)"}],
        "generatedColumnMappings": [{"columnName": "number", "field": "/bill"}],
    });
    let execute =
        json!({"config.query": "INSERT INTO notes VALUES ('${record:value('/bill')}: ${record:value('/item')}')"});
    let pipeline = export(&[
        (TABLES, connected("", read)),
        ("processor_jdbclookup_JdbcLookupDProcessor", connected("", look_up)),
        ("processor_jdbctee_JdbcTeeDProcessor", connected("", tee)),
        ("executor_jdbc_JdbcQueryDExecutor", connected("config.", execute)),
    ]);
    assert_eq!(pipeline.stages[1].settings["cache_seconds"], 120);
    Bench::new(stages()).run(&pipeline);
    let bills = [json!({"number": 1, "label": "PEN", "cost": 3}), json!({"number": 2, "label": "O'K", "cost": -1})];
    assert_eq!(place.select("SELECT * FROM bills"), bills);
    assert_eq!(place.select("SELECT * FROM notes"), [json!({"note": "1: pen"}), json!({"note": "2: o'k"})]);
}
