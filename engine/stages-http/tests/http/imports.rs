//! The StreamSets mappings.

use millrace_model::secrets::LEFT_OUT;
use millrace_model::{Pipeline, Stage};
use millrace_stage::{Json, json};
use millrace_trials::free_port;

use crate::site::{Site, local, send};
use crate::{bench, with};

const ORIGIN: &str = "origin_http_HttpClientDSource";
const PROCESSOR: &str = "processor_http_HttpDProcessor";
const DESTINATION: &str = "destination_http_HttpClientDTarget";
const REST: &str = "origin_restservice_RestServiceDPushSource";
const RESPONSE: &str = "destination_tooriginresponse_ToOriginResponseDTarget";
const TCP: &str = "origin_tcp_TCPServerDSource";

fn instance(id: &str, name: &str, settings: Json, inputs: &[&str], outputs: &[&str]) -> Json {
    let settings: Json =
        settings.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    json!({"instanceName": id, "stageName": format!("com_streamsets_pipeline_stage_{name}"), "stageVersion": "1",
        "configuration": settings, "inputLanes": inputs, "outputLanes": outputs})
}

fn import(stages: Json, error_stage: Json) -> Pipeline {
    let config = json!({"schemaVersion": 6, "version": 1, "title": "Imported", "configuration": [], "stages": stages, "errorStage": error_stage});
    bench().import(json!({"pipelineConfig": config}).to_string().as_bytes())
}

fn translated(name: &str, settings: Json) -> Stage {
    import(json!([instance("it", name, settings, &[], &[])]), Json::Null).stages.remove(0)
}

/// The settings that have these names, with null for those at their defaults.
fn picked(stage: &Stage, names: &[&str]) -> Json {
    names.iter().map(|name| json!(stage.settings.get(*name))).collect()
}

#[test]
fn a_resource_url_is_divided_where_it_starts_to_vary() {
    for (url, path) in [
        ("https://${HOST}/a?b=${B}", ""),
        ("https://a.example.com/b", "/${record:value('/c')}/d"),
        ("https://a.example.com/b", "?c=d/e&page=${startAt}"),
        ("https://a.example.com", "/${YYYY()}"),
        ("https://a.example.com", "${record:value('/path')}"),
        ("${BASE}/b", "/${record:value('/c')}"),
        ("${BASE}", "${record:value('/path')}"),
        ("", "${record:value('/url')}"),
        ("", "https://${record:value('/host')}/b"),
        ("", "https://shard${record:value('/n')}.example.com/b"),
    ] {
        let stage = translated(PROCESSOR, json!({"conf.resourceUrl": format!("{url}{path}")}));
        assert_eq!(
            picked(&stage, &["url", "path"]),
            json!([url, path].map(|text| Some(text).filter(|text| !text.is_empty())))
        );
    }
}

#[test]
fn an_imported_origin_pages_retries_and_logs_in() {
    let site = Site::new(|seen| match (seen.number, seen.target.as_str()) {
        (0, _) => (crate::site::status(500), ""),
        (_, "/a?page=1") => (crate::site::status(200), r#"{"rows": [{"id": 1}]}"#),
        _ => (crate::site::status(200), r#"{"rows": []}"#),
    });
    let settings = json!({
        "conf.resourceUrl": site.url() + "/a?page=${startAt}", "conf.httpMode": "BATCH", "conf.dataFormat": "JSON",
        "conf.client.authType": "BASIC", "conf.client.basicAuth.username": "u", "conf.client.basicAuth.password": "p",
        "conf.client.readTimeoutMillis": 0, "conf.headers": [{"key": "Accept", "value": "a/b"}, {}],
        "conf.pagination.mode": "BY_PAGE", "conf.pagination.startAt": 1, "conf.pagination.resultFieldPath": "/rows",
        "conf.pagination.rateLimit": 0, "conf.responseTimeoutActionConfig.action": "STAGE_ERROR",
        "conf.responseStatusActionConfigs": [{"statusCode": 500, "action": "RETRY_IMMEDIATELY", "maxNumRetries": -1}],
    });
    let bench = bench();
    bench.run(&crate::around(translated(ORIGIN, settings)));
    assert_eq!(
        (crate::ids(&bench), site.targets()),
        (vec![1], ["/a?page=1", "/a?page=1", "/a?page=2"].map(String::from).to_vec())
    );
    assert_eq!([site.seen()[2].header("authorization"), site.seen()[2].header("accept")], ["Basic dTpw", "a/b"]);
}

#[test]
fn secrets_go_to_secret_settings_and_stripped_ones_are_asked_for() {
    let headers = json!([{"key": "Authorization", "value": "Bearer ${TOKEN}"}, {"key": "X-Api-Key", "value": "k"}, {"key": "A", "value": "b"}]);
    let stage =
        translated(PROCESSOR, json!({"conf.headers": headers, "conf.secureHeaders": [{"key": "S", "value": "t"}]}));
    let secret = json!([{"name": "S", "value": "t"}, {"name": "X-Api-Key", "value": "k"}]);
    assert_eq!(
        picked(&stage, &["token", "secret_headers", "headers"]),
        json!(["${TOKEN}", secret, [{"name": "A", "value": "b"}]])
    );

    let oauth = json!({"conf.client.useOAuth2": true, "conf.client.authType": "BASIC", "conf.client.basicAuth.username": "id",
        "conf.client.oauth2.credentialsGrantType": "RESOURCE_OWNER", "conf.client.oauth2.username": "ann", "conf.client.oauth2.tokenUrl": "T"});
    let names = ["grant", "token_url", "client_id", "client_secret", "client_in_header", "owner", "owner_password"];
    assert_eq!(
        picked(&translated(ORIGIN, oauth), &names),
        json!(["password", "T", "id", LEFT_OUT, true, "ann", LEFT_OUT])
    );

    let server = json!({"httpConfigs.appId": "", "httpConfigs.tlsConfigBean.tlsEnabled": true, "httpConfigs.needClientAuth": true});
    assert_eq!(
        picked(&translated(REST, server), &["application_ids", "client_ca_certificate"]),
        json!([[LEFT_OUT], LEFT_OUT])
    );
}

#[test]
fn rates_batches_and_framing_keep_their_meaning() {
    let rates = ["rate_limit", "rate_period_millis", "records_per_request"];
    assert_eq!(picked(&translated(PROCESSOR, json!({"conf.rateLimit": 250})), &rates), json!([1, 250, null]));
    assert_eq!(
        picked(&translated(DESTINATION, json!({"conf.rateLimit": 5, "conf.singleRequestPerBatch": false})), &rates),
        json!([5, null, null])
    );
    assert_eq!(picked(&translated(DESTINATION, json!({"conf.rateLimit": 5})), &rates), json!([null, null, 1000]));
    let framing = ["ports", "syslog", "framing", "message_separator", "format"];
    assert_eq!(
        picked(&translated(TCP, json!({"conf.ports": ["514"]})), &framing),
        json!([["514"], true, "length", null, null])
    );
    let records =
        json!({"conf.tcpMode": "DELIMITED_RECORDS", "conf.recordSeparatorStr": "\\u000A", "conf.dataFormat": "TEXT"});
    assert_eq!(picked(&translated(TCP, records), &framing), json!([null, null, null, "\\u000A", "text"]));
}

#[test]
fn what_cannot_be_honoured_is_reported() {
    let gateway = json!({"httpConfigs.useApiGateway": true});
    for (name, settings, is_harmless) in [
        (ORIGIN, json!({"conf.client.authType": "DIGEST"}), false),
        (ORIGIN, json!({"conf.client.sslConfig.trustStorePath": "a.jks"}), false),
        (
            ORIGIN,
            json!({"conf.client.tlsConfig.tlsEnabled": true, "conf.client.tlsConfig.keyStoreFilePath": "a.jks"}),
            false,
        ),
        (ORIGIN, json!({"conf.dataFormatConfig.compression": "ARCHIVE"}), false),
        (ORIGIN, json!({"conf.timeZoneID": "Asia/Tokyo", "conf.requestBody": "${YYYY()}"}), false),
        (PROCESSOR, json!({"conf.singleRequestPerBatch": true}), false),
        (PROCESSOR, json!({"conf.responseStatusActionConfigs": [{"statusCode": 500, "passRecord": true}]}), false),
        (DESTINATION, json!({"conf.client.httpCompression": "SNAPPY"}), false),
        (DESTINATION, json!({"conf.client.requestLoggingConfig.enableRequestLogging": true}), true),
        (REST, gateway.clone(), true),
        (REST, with(gateway, json!({"httpConfigs.needGatewayAuth": true})), false),
        (TCP, json!({"conf.tcpMode": "NETFLOW"}), false),
    ] {
        let reported: Vec<_> = translated(name, settings.clone()).unsupported.iter().map(|it| it.harmless).collect();
        assert_eq!(reported, [is_harmless], "{settings}");
    }
}

#[test]
fn an_imported_microservice_routes_as_data_collector_does_and_answers_its_errors() {
    let port = free_port();
    let routes = json!([{"outputLane": "b", "httpMethod": "GET", "pathParam": "/user"}, {"outputLane": "a", "httpMethod": "GET", "pathParam": "/all"}]);
    let stages = json!([
        instance(
            "rest",
            REST,
            json!({"httpConfigs.port": port, "httpConfigs.appIds": [{"credential": "app"}]}),
            &[],
            &["in"]
        ),
        instance(
            "router",
            "processor_httprouter_HttpRouterDProcessor",
            json!({"routerLaneConfigs": routes}),
            &["in"],
            &["a", "b"]
        ),
        instance("all", RESPONSE, json!({"statusCode": 202}), &["a"], &[]),
        instance("user", RESPONSE, json!({"headers": [{"key": "A", "value": "b"}]}), &["b"], &[]),
    ]);
    let mut pipeline = import(
        stages,
        instance("errors", "destination_tooriginresponse_ToErrorOriginResponseDTarget", json!({}), &[], &[]),
    );
    assert_eq!(pipeline.stages[0].settings.shift_remove("listen_address").unwrap(), "0.0.0.0");
    let bench = bench();
    let mut running = bench.start(&pipeline);
    running.until_started();
    let get = |path: &str| send("GET", &(local(port) + path), &[("x-sdc-application-id", "app")], "");
    assert_eq!(["/v1/users", "/all", "/users/all", "/other"].map(|path| get(path).status), [200, 202, 207, 500]);
    assert_eq!((get("/user").headers["a"].to_str().unwrap(), &get("/other").json()["error"]), ("b", &json!([{}])));
}
