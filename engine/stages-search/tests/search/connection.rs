//! Reaching a cluster, finding the setting that is at fault, and importing StreamSets' settings.

use millrace_stage::{Context, Json, Registry, json};
use millrace_trials::{free_port, stage};

use crate::{Index, bench, merged, stages, without_retries};

#[test]
fn a_connection_passes_over_a_dead_node_and_its_indices_can_be_read() {
    let (index, registry, context) = (Index::new(), Registry::new(stages()), Context::default());
    let entry = registry.connection("elasticsearch").unwrap();
    let login = merged(json!({"url": format!("127.0.0.1:{}, {}/", free_port(), index.url())}), Json::Null);
    index.add([json!({"id": 1})]);
    assert!((entry.test)(&login, &context).unwrap().starts_with("OpenSearch "));
    let item = vec![index.name.clone()];
    assert!((entry.contents)(&login, 5000, &context).unwrap().contains(&item));
    let mut reader = (entry.reader)(&item);
    reader.settings.extend(login);
    let preview = bench().preview(&without_retries([reader, stage("sink", Json::Null)]));
    assert_eq!(preview.stages["index"].outputs[0][0].value["_source"], json!({"id": 1}));
}

#[test]
fn validation_blames_the_right_setting() {
    let (index, dead) = (Index::with(json!({"text": {"type": "text"}})), format!("127.0.0.1:{}", free_port()));
    for (pipeline, field) in [
        (index.reading(json!({"url": dead})), "url"),
        (index.writing(json!({"url": dead})), "url"),
        (index.writing(json!({"url": "http://ann:s3cret@127.0.0.1:1"})), "url"),
        (index.writing(json!({"operation": "delete"})), "id"),
        (index.reading(json!({"index": "missing"})), "index"),
        (index.reading(json!({"query": "{"})), "query"),
        (index.reading(json!({"query": r#"{"query": {"nonsense": {}}}"#})), "query"),
        (index.reading(json!({"query": r#"{"query": {"term": {"id": ${OFFSET}}}}"#, "incremental": true})), "query"),
        (index.reading(json!({"incremental": true, "offset_field": "text"})), "offset_field"),
        (index.reading(json!({"scroll_timeout": "1m&x=y"})), "scroll_timeout"),
    ] {
        let issues = bench().validate_explicitly(&pipeline).issues;
        assert!(matches!(&issues[..], [it] if it.field.as_deref() == Some(field)), "{field}: {issues:?}");
    }
}

/// Its settings, and the features that block it.
fn translated(kind: &str, prefix: &str, settings: Json) -> (Json, Vec<String>) {
    let pairs = merged(settings, Json::Null).into_iter();
    let pairs: Vec<_> = pairs.map(|(name, value)| json!({"name": format!("{prefix}{name}"), "value": value})).collect();
    let instance = json!({
        "instanceName": "it", "stageName": format!("com_streamsets_pipeline_stage_{kind}"), "configuration": pairs,
    });
    let file = json!({"pipelineConfig": {"title": "x", "configuration": [], "stages": [instance]}});
    let stage = bench().import(file.to_string().as_bytes()).stages.remove(0);
    (stage.settings.into(), stage.unsupported.into_iter().filter(|it| !it.harmless).map(|it| it.feature).collect())
}

#[test]
fn each_version_of_the_destination_keeps_its_settings() {
    let translated = |prefix, theirs| translated("destination_elasticsearch_ElasticSearchDTarget", prefix, theirs);
    let expect = |more| {
        let common = json!({"index": "logs", "time_zone": "UTC", "unknown_operation": "discard"});
        (Json::from(merged(common, more)), vec![])
    };
    let first =
        json!({"uris": ["a.test:9300"], "indexTemplate": "logs", "typeTemplate": "logs", "docIdTemplate": null});
    assert_eq!(translated("", first), expect(json!({"url": "a.test:9200"})));
    let fifth = json!({
        "uris": ["a.test:9300"], "httpUri": "b.test:80", "indexTemplate": "logs", "docIdTemplate": "x", "upsert": false,
    });
    assert_eq!(
        translated("elasticSearchConfigBean.", fifth),
        expect(json!({"url": "b.test:80", "id": "x", "operation": "create"}))
    );
    let eighth = json!({
        "httpUris": ["a.test:1", "b.test:2"], "indexTemplate": "logs", "useSecurity": true,
        "securityConfig.securityUser": "ann:pass", "params": [{"key": "pipeline", "value": "p"}],
    });
    let ours = json!({
        "url": "a.test:1,b.test:2", "authentication": "basic", "user": "ann", "password": "pass",
        "parameters": [{"name": "pipeline", "value": "p"}],
    });
    assert_eq!(translated("elasticSearchConfig.", eighth), expect(ours));
    let twelfth = json!({
        "connection.serverUrl": "a.test", "connection.port": "9243", "connection.useSecurity": true,
        "parentIdTemplate": "x",
        "connection.securityConfig.enableSSL": true, "connection.securityConfig.securityMode": "AWSSIGV4",
    });
    let (ours, blockers) = translated("elasticSearchConfig.", twelfth);
    assert_eq!((&ours["url"], blockers.len()), (&json!("https://a.test:9243"), 2));
}

#[test]
fn an_imported_origin_runs() {
    let (index, bench) = (Index::new(), bench());
    index.add((0..3).map(|id| json!({"id": id})));
    let theirs = json!({
        "httpUris": [index.url()], "index": index.name, "mapping": "old", "isIncrementalMode": true,
        "offsetField": "id",
        "initialOffset": "1", "queryInterval": "${1 * HOURS}",
        "query": r#"{"query": {"range": {"id": {"gt": ${OFFSET}}}}}"#,
    });
    let (ours, blockers) = translated("origin_elasticsearch_ElasticsearchDSource", "conf.", theirs);
    bench.run(&without_retries([stage("elasticsearch_origin", ours), stage("sink", Json::Null)]));
    assert_eq!((bench.sink.values()[0]["_id"].as_str(), bench.sink.count(), blockers), (Some("2"), 1, vec![]));
}
