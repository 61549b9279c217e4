//! StreamSets' settings, as ours.

use millrace_stage::{Json, json};

use crate::bench;

/// The settings that are not at our defaults, and what is unsupported.
fn imported(kind: &str, version: u32, configuration: Json) -> (Json, Vec<String>) {
    let pairs = configuration.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value}));
    let stage = json!({
        "instanceName": "it", "stageName": format!("com_streamsets_pipeline_stage_{kind}"),
        "stageVersion": version.to_string(), "configuration": pairs.collect::<Vec<_>>(), "inputLanes": [], "outputLanes": [],
    });
    let (bench, export) = (bench(), json!({"pipelineConfig": {"title": "x", "configuration": [], "stages": [stage]}}));
    let pipeline = bench.import(export.to_string().as_bytes());
    let verdict = millrace_model::validate(&pipeline, bench.runtime.registry().catalog());
    (json!(pipeline.stages[0].settings), verdict.unsupported_features())
}

#[track_caller]
fn assert_imports(kind: &str, version: u32, theirs: Json, ours: Json) {
    assert_eq!(imported(kind, version, theirs), (ours, Vec::new()));
}

#[test]
fn redis_keeps_its_password_apart_from_its_url() {
    let rows = json!([
        {"keyExpr": "/k", "valExpr": "/v", "dataType": "LIST", "ttl": 30},
        {"keyExpr": "/k", "valExpr": "/s", "dataType": "STRING", "ttl": -1},
    ]);
    let keys = json!([
        {"key": "/k", "value": "/v", "data_type": "list", "at_head": true, "ttl_seconds": 30}, {"key": "/k", "value": "/s"},
    ]);
    assert_imports(
        "destination_redis_RedisDTarget",
        2,
        json!({"conf.uri": "redis://name:a%40b@cache.test:6379/1", "conf.redisFieldMapping": rows}),
        json!({"url": "redis://cache.test:6379/1", "password": "a@b", "keys": keys, "as_data_collector": true}),
    );
    assert_imports(
        "destination_redis_RedisDTarget",
        2,
        json!({"conf.uri": "${URI}", "conf.mode": "PUBLISH", "conf.channel": ["a"], "conf.dataFormat": "JSON"}),
        json!({"url": "${URI}", "mode": "publish", "channels": ["a"], "lenient": true}),
    );
}

#[test]
fn redis_lookup_keeps_its_cache_and_the_last_row_of_a_field() {
    let rows = ["a", "b"].map(|key| json!({"keyExpr": key, "outputFieldPath": "/v", "dataType": "HASH"}));
    for (time, ours) in [(json!(2), json!(120_000)), (json!("${TTL}"), json!("${(TTL) * 60000}"))] {
        assert_imports(
            "processor_kv_redis_RedisLookupDProcessor",
            1,
            json!({
                "conf.uri": "redis://cache.test", "conf.mode": "BATCH", "conf.lookups": rows, "conf.cache.enabled": true,
                "conf.cache.maxSize": 5, "conf.cache.evictionPolicyType": "EXPIRE_AFTER_ACCESS",
                "conf.cache.expirationTime": time, "conf.cache.timeUnit": "MINUTES",
            }),
            json!({
                "url": "redis://cache.test", "lookups": [{"key": "b", "field": "/v", "data_type": "hash"}],
                "chained": false, "cache": true, "cache_size": 5, "cache_ms": ours, "cache_from": "use",
            }),
        );
    }
}

#[test]
fn geo_ip_takes_its_files_from_either_version() {
    let kind = "processor_geolocation_GeolocationDProcessor";
    let rows = json!([{"inputFieldName": "/ip", "outputFieldName": "/lat", "targetType": "LATITUDE"}]);
    let lookups = json!([{"address": "/ip", "fact": "latitude", "field": "/lat"}]);
    let old = json!({"geoIP2DBFile": "city.mmdb", "fieldTypeConverterConfigs": rows});
    assert_imports(kind, 1, old, json!({"databases": ["city.mmdb"], "lookups": lookups, "if_unknown": "nulls"}));
    let files = json!([{"geoIP2DBFile": "a", "geoIP2DBType": "CITY"}, {"geoIP2DBFile": "b", "geoIP2DBType": "ISP"}]);
    let new = json!({"dbConfigs": files, "fieldTypeConverterConfigs": rows, "missingAddressAction": "TO_ERROR"});
    assert_imports(kind, 4, new, json!({"databases": ["a", "b"], "lookups": lookups, "must_be_in_all": true}));
}

#[test]
fn start_jobs_leaves_control_hubs_address_and_login_behind() {
    let rows = json!([
        {"jobIdType": "NAME", "jobId": "Load", "runtimeParameters": "{\"A\": 1}"},
        {"jobIdType": "NAME", "searchMode": "EQUALS", "jobId": "Load"},
        {"jobIdType": "ID", "searchMode": "EQUALS", "jobId": "1", "runtimeParameters": "{}", "propagateRuntimeParameters": false},
    ]);
    let jobs = json!([
        {"find_by": "name_part", "job": "Load", "parameters": "{\"A\": 1}"}, {"job": "Load"}, {"find_by": "id", "job": "1"},
    ]);
    assert_imports(
        "origin_startJob_StartJobDSource",
        10,
        json!({
            "conf.taskName": "load", "conf.controlHubConfig.connection.baseUrl": "https://control.test",
            "conf.controlHubConfig.connection.authToken": "theirs", "conf.jobIdConfigList": rows, "conf.resetOrigin": true,
        }),
        json!({"task_name": "load", "jobs": jobs, "reset_origin": true, "if_not_started": "pass_on"}),
    );
    let kind = "processor_startJob_StartJobDProcessor";
    assert_imports(
        kind,
        11,
        json!({
            "conf.controlHubConfig.connectionSelection": "12:org", "conf.jobTemplate": true, "conf.templateJobId": "7",
            "conf.runtimeParametersList": "[{}]", "conf.instanceNameSuffix": "PARAM_VALUE", "conf.parameterName": "A",
            "conf.deleteAfterCompletion": true, "conf.runInBackground": true,
        }),
        json!({
            "connection": "12:org", "start": "template", "template": "7", "instances": "[{}]", "suffix": "parameter",
            "suffix_parameter": "A", "delete_when_done": true, "wait": false, "if_not_started": "pass_on",
            "one_record_per_batch": true,
        }),
    );
    assert_eq!(imported(kind, 8, json!({"conf.controlHubConfig.client.useProxy": true})).1, ["A proxy for Start Jobs"]);
}

#[test]
fn email_keeps_its_messages() {
    let row =
        json!({"condition": "${true}", "email": ["a@example.test"], "subject": "S", "body": "B", "dummy": "dummy"});
    let ours = json!({"messages": [{"condition": "${true}", "to": ["a@example.test"], "subject": "S", "body": "B"}]});
    assert_imports("executor_emailexecutor_EmailDExecutor", 1, json!({"conf": [row]}), ours);
}

#[test]
fn influxdb_writes_numbers_as_data_collector_does() {
    assert_imports(
        "destination_influxdb_InfluxDTarget",
        1,
        json!({
            "conf.url": "http://influx.test", "conf.dbName": "d", "conf.autoCreate": true, "conf.consistencyLevel": "ONE",
            "conf.recordConverterType": "CUSTOM", "conf.fieldMapping.measurementField": "/'a b'",
            "conf.fieldMapping.timeField": "/t", "conf.fieldMapping.timeUnit": "SECONDS",
            "conf.fieldMapping.tagFields": ["/g"], "conf.fieldMapping.valueFields": ["/v"],
        }),
        json!({
            "url": "http://influx.test", "database": "d", "create_database": true, "consistency": "one",
            "measurement": r"${record:value('/\'a b\'')}", "tags": ["/g"], "values": ["/v"], "time": "/t",
            "time_unit": "seconds", "whole_numbers_as_floats": true, "lenient": true,
        }),
    );
}

#[test]
fn mqtt_keeps_its_session_and_reports_what_it_cannot_reach() {
    let kind = "origin_mqtt_MqttClientDSource";
    assert_imports(
        kind,
        3,
        json!({
            "commonConf.brokerUrl": "tcp://broker.test:1883", "commonConf.qos": "EXACTLY_ONCE", "commonConf.useAuth": true,
            "commonConf.username": "u", "commonConf.cleanSession": true, "subscriberConf.topicFilters": ["a/#"],
            "subscriberConf.dataFormat": "SDC_JSON",
        }),
        json!({
            "url": "tcp://broker.test:1883", "user": "u", "password": "SECRET-LEFT-OUT", "topics": ["a/#"],
            "qos": "exactly_once", "keep_session": false, "client_id": "${pipeline:id()}", "format": "sdc_json",
        }),
    );
    let beyond = json!({
        "commonConf.brokerUrl": "wss://broker.test", "commonConf.tlsConfig.tlsEnabled": true,
        "commonConf.tlsConfig.trustStoreFilePath": "trust.jks",
    });
    assert_eq!(imported(kind, 3, beyond).1.len(), 2);
    assert_imports(
        "destination_mqtt_MqttClientDTarget",
        5,
        json!({
            "commonConf.brokerUrl": "ssl://broker.test", "commonConf.clientId": "me", "publisherConf.retained": true,
            "publisherConf.runtimeTopicResolution": true, "publisherConf.topicWhiteList": "a, b",
            "publisherConf.dataFormat": "JSON",
        }),
        json!({
            "url": "ssl://broker.test", "topic": "${record:value('/topic')}", "allowed_topics": ["a", "b"],
            "qos": "at_most_once", "retain": true, "client_id": "me", "lenient": true,
        }),
    );
}
