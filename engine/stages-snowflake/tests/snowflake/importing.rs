//! The StreamSets mappings.

use millrace_model::secrets::LEFT_OUT;
use millrace_stage::streamsets::{Translated, Translation};
use millrace_stage::{Json, json};
use millrace_trials::{Bench, records};

use crate::account::{Account, merged};
use crate::{stages, writing};

const DESTINATION: usize = 1;
const EXECUTOR: usize = 2;

fn translate(stage: usize, original: Json) -> Translated {
    let mut from = Translation::new(5, original.as_object().cloned().unwrap(), Vec::new());
    (stages()[stage].translate)(&mut from);
    from.finish()
}

fn under(prefix: &str, settings: Json) -> Json {
    settings.as_object().unwrap().iter().map(|(name, value)| (format!("{prefix}{name}"), value.clone())).collect()
}

#[test]
fn the_account_is_found_in_each_versions_way_of_naming_it() {
    for (connection, account) in [
        (json!({"snowflakeRegion": "US_WEST_2"}), "xy1"),
        (json!({"snowflakeRegion": "EAST_US_2__AZURE"}), "xy1.east-us-2.azure"),
        (json!({"snowflakeRegion": "AWS_EU_WEST_1"}), "xy1.eu-west-1"),
        (json!({"snowflakeRegion": "AWS_US_EAST_2"}), "xy1.us-east-2.aws"),
        (json!({"snowflakeRegion": "OTHER", "customSnowflakeRegion": "us-central1.gcp"}), "xy1.us-central1.gcp"),
        (
            json!({"useSnowflakeOrganizationURL": true, "organization": "acme", "usePrivateLinkURL": true}),
            "acme-xy1.privatelink",
        ),
    ] {
        let connection = merged(connection, json!({"account": "xy1"}));
        for (stage, prefix) in [
            (DESTINATION, "config.snowflake."),
            (DESTINATION, "config.snowflake.snowflakeConnection."),
            (EXECUTOR, "config.snowflakeConnection."),
        ] {
            let settings = translate(stage, under(prefix, connection.clone())).settings;
            assert_eq!([&settings["account"], &settings["password"]], [account, LEFT_OUT]);
        }
    }
    let chosen = translate(DESTINATION, json!({"config.snowflake.snowflakeConnectionSelection": "id:org"}));
    assert_eq!(chosen.settings["connection"], "id:org");
}

#[test]
fn what_cannot_be_honoured_is_reported() {
    let translated = translate(
        DESTINATION,
        json!({
            "config.snowflake.usePipe": true, "config.data.ignoreMissingFields": true, "config.data.numberDefault": "0",
            "config.snowflake.connectionProperties":
                [{"key": "query_tag", "value": "x"}, {"key": "proxyHost", "value": "p"}, {}],
        }),
    );
    let blocking: Vec<_> =
        translated.unsupported.iter().filter(|it| !it.harmless).map(|it| it.feature.as_str()).collect();
    let expected = [
        "The Snowflake connection property proxyHost",
        "Loading through Snowpipe",
        "Default values by type in the Snowflake destination",
    ];
    assert_eq!(blocking, expected);
    assert_eq!(translated.settings["session_parameters"], json!([{"name": "query_tag", "value": "x"}]));
}

#[test]
fn an_executor_runs_a_records_sql_only_if_the_original_did() {
    for (query, holds_sql) in
        [("${record:value('/sql')}", true), ("${QUERY}", false), ("CALL f(${record:value('/a')})", false)]
    {
        assert_eq!(translate(EXECUTOR, json!({"config.queries": [query]})).settings["records_hold_sql"], holds_sql);
    }
}

#[test]
fn an_imported_destination_merges_and_tidies_as_the_original_does() {
    let (account, bench) = (Account::with(&[]), Bench::new(stages()));
    let place = json!({"database": account.database, "schema": "public", "table": "orders",
        "tableAutoCreate": true, "stage": "own"});
    let data = json!({
        "rowFieldPath": "/Data", "cdcData": true, "tableKeyBeans": [{"table": "orders", "keyColumns": ["ID"]}],
        "ignoreFields": "a, b", "ignoreMissingFields": true, "trimSpaces": true, "replaceNewLines": true,
    });
    let translated = translate(DESTINATION, merged(under("config.snowflake.", place), under("config.data.", data)));
    assert!(translated.unsupported.len() == 1 && translated.unsupported[0].harmless);
    bench.feed.add(records(
        r#"
        {"Data": {"id": 1, "item": "pen", "note": "gone", "a": 0}}
        {"Data": {"id": 1, "item": " two\nlines "}}
        {"Data": {"id": 2, "item": "\\N"}}"#,
    ));
    bench.run(&writing(millrace_trials::stage("snowflake", merged(translated.settings.into(), account.settings()))));
    assert_eq!(account.orders(), ["1|two|lines|-", "2|-|-"]);
}
