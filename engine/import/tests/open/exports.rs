//! What becomes of each part of an export.

use millrace_model::{EngineType, OnError, Pipeline, Port, Position, Role, Unsupported};
use millrace_stage::{Json, json};

use crate::{GENERATOR, TRASH, export_around, import, open, stage};

const SELECTOR: &str = "processor_selector_SelectorDProcessor";
const REMOVER: &str = "processor_fieldfilter_FieldFilterDProcessor";

fn inputs(pipeline: &Pipeline, id: &str) -> Vec<String> {
    pipeline.stage(id).unwrap().inputs.iter().map(Port::to_string).collect()
}

fn features(kept: &[Unsupported]) -> Vec<(&str, bool)> {
    kept.iter().map(|entry| (entry.feature.as_str(), entry.harmless)).collect()
}

#[test]
fn the_oldest_schema_opens_as_a_bare_pipeline() {
    let mut origin = stage("Dev 1.0", GENERATOR, json!({"delay": "${WAIT}", "batchSize": "25"}), &[], &["a"]);
    origin["stageVersion"] = json!("1.0.0");
    origin["uiInfo"] = json!({"label": " Make ", "xPos": "60.4", "yPos": 50});
    let mut trash = stage("Dev 1.0", TRASH, json!({}), &["a", "a", "gone"], &[]);
    trash["uiInfo"] = json!({"xPos": 280.4, "yPos": 200});
    let settings = json!([
        {"name": "rateLimit", "value": 5},
        {"name": "rateLimit", "value": "9"},
        {"name": "constants", "value": [{"key": "WAIT", "value": 10}, {}, {"key": "EMPTY"}]},
        {"name": "emailIDs"},
    ]);
    let (pipeline, verdict) =
        import(&json!({"info": {"name": "old"}, "configuration": settings, "stages": [origin, trash]}));

    assert!(verdict.is_valid() && verdict.warnings.is_empty(), "{verdict:?}");
    assert_eq!((pipeline.name.as_str(), pipeline.stages[0].name.as_str()), ("old", "Make"));
    assert_eq!(json!(pipeline.parameters), json!({"WAIT": "10", "EMPTY": ""}));
    assert_eq!(
        json!(pipeline.settings),
        json!({"rate_limit": 9, "time_zone": "system", "lenient_expressions": true, "retry_attempts": -1})
    );
    let expected = json!({"fields": [], "root": "map", "batch_size": 25, "delay_ms": "${WAIT}"});
    assert_eq!(json!(pipeline.stages[0].settings), expected);
    assert_eq!(inputs(&pipeline, "Dev_1_0_2"), ["Dev_1_0"]);
    assert_eq!(pipeline.layout["Dev_1_0_2"], Position { x: 240, y: 120 });
}

#[test]
fn blank_rows_defaults_and_inactive_settings_are_left_out() {
    let rows = json!([{}, {"fields": [], "targetType": "LONG"}, {
        "fields": ["/a", ""], "targetType": "DOUBLE", "dataLocale": "en,US", "scale": 4, "dateFormat": "OTHER",
    }]);
    let settings = json!({
        "fieldTypeConverterConfigs": rows,
        "wholeTypeConverterConfigs": [{"sourceType": "junk"}],
        "stageRequiredFields": ["", "/a"],
        "stageRecordPreconditions": null,
        "stageOnRecordError": "DISCARD",
    });
    let converter =
        stage("it", "processor_fieldtypeconverter_FieldTypeConverterDProcessor", settings, &["in"], &["out"]);
    let (pipeline, verdict) = import(&export_around(&[converter], json!({})));
    let it = &pipeline.stages[1];
    assert!(verdict.is_valid(), "{verdict:?}");
    assert_eq!(
        json!(it.settings),
        json!({"by_field": [{"fields": ["/a"], "to": "double", "locale": "en-US"}], "lenient": true})
    );
    assert_eq!((it.required_fields.as_slice(), it.on_error), (["/a".to_owned()].as_slice(), OnError::Discard));
}

#[test]
fn nonsense_is_reported_against_its_setting_and_a_parameter_in_a_choice_as_unsupported() {
    let with_action = |action| {
        let remover = stage("it", REMOVER, json!({"filterOperation": action, "fields": ["/a"]}), &["in"], &["out"]);
        import(&export_around(&[remover], json!({}))).1
    };
    let nonsense = with_action("SHRED");
    assert_eq!(nonsense.blockers().map(|issue| issue.field.as_deref()).collect::<Vec<_>>(), [Some("action")]);
    assert_eq!(with_action("${MODE}").unsupported_features(), ["A parameter in a check box or a list of choices"]);
}

#[test]
fn a_selector_follows_its_conditions_whatever_the_order_of_its_lanes() {
    let predicates = json!([
        {"outputLane": "yes", "predicate": "${true}"},
        {"outputLane": "out", "predicate": "default"},
    ]);
    let selector = stage("pick", SELECTOR, json!({"lanePredicates": predicates}), &["in"], &["out", "part_yes"]);
    let (pipeline, verdict) =
        import(&export_around(&[selector, stage("other", TRASH, json!({}), &["part_yes"], &[])], json!({})));
    assert!(verdict.is_valid(), "{verdict:?}");
    assert_eq!([inputs(&pipeline, "other"), inputs(&pipeline, "drop")], [["pick.1"], ["pick.default"]]);
}

#[test]
fn an_unknown_stage_is_kept_whole_and_event_outputs_are_named_without_a_false_issue() {
    let mut script = stage("script", "processor_jython_JythonDProcessor", json!({"script": "${"}), &["in"], &["out"]);
    script["uiInfo"] = json!({"label": "Work out the brand", "stageType": "PROCESSOR"});
    script["library"] = json!("jython-lib");
    script["eventLanes"] = json!(["script events"]);
    let listener = stage("listen", TRASH, json!({}), &["script events", "make events"], &[]);
    let mut export = export_around(&[script, listener], json!({}));
    export["pipelineConfig"]["stages"][0]["eventLanes"] = json!(["make events"]);
    let (pipeline, verdict) = import(&export);

    assert_eq!(verdict.issues, []);
    assert_eq!(verdict.unsupported_features(), ["Jython Evaluator"]);
    assert!(pipeline.stages[0].events);
    assert_eq!(inputs(&pipeline, "listen"), ["script.events", "make.events"]);
    let (script, foreign) = (&pipeline.stages[1], pipeline.stages[1].foreign.as_ref().unwrap());
    assert_eq!(json!(script.settings), json!({"script": "${"}));
    assert_eq!((foreign.role, &foreign.source["library"]), (Role::Processor, &json!("jython-lib")));
}

#[test]
fn only_active_pipeline_settings_are_reported() {
    let quiet = json!({
        "executionMode": "STANDALONE",
        "deliveryGuarantee": "AT_MOST_ONCE",
        "notifyOnStates": ["FINISHED"],
        "webhookConfigs": [{"payload": "done", "httpMethod": "POST"}],
        "badRecordsHandling": "lib::com_streamsets_pipeline_stage_destination_devnull_ToErrorNullDTarget::1",
        "statsAggregatorStage": "lib::com_streamsets_pipeline_stage_destination_kafka_StatsKafkaDTarget::1",
    });
    assert_eq!(import(&export_around(&[], quiet)).0.unsupported, []);

    let busy = json!({
        "executionMode": "CLUSTER_BATCH",
        "notifyOnStates": ["FINISHED"],
        "emailIDs": ["ops@example.com"],
        "webhookConfigs": [{"webhookUrl": "https://example.com/hook"}],
    });
    let (pipeline, _) = import(&export_around(&[], busy));
    assert_eq!(features(&pipeline.unsupported), [("Cluster execution modes", false)]);
}

#[test]
fn delivery_error_records_and_retries_carry_over() {
    for (theirs, ours, expected) in [
        (json!({"deliveryGuarantee": "AT_MOST_ONCE"}), "delivery", Some(json!("at_most_once"))),
        (json!({"errorRecordPolicy": "STAGE_RECORD"}), "error_records", Some(json!("stage"))),
        (json!({"shouldRetry": "true", "retryAttempts": 3}), "retry_attempts", Some(json!(3))),
        (json!({"shouldRetry": false, "retryAttempts": 3}), "retry_attempts", None),
    ] {
        let (pipeline, verdict) = import(&export_around(&[], theirs));
        assert_eq!((pipeline.settings.get(ours), verdict.is_valid()), (expected.as_ref(), true));
    }
}

#[test]
fn the_error_start_and_stop_stages_read_the_feeds() {
    let kafka = "lib::com_streamsets_pipeline_stage_destination_kafka_ToErrorKafkaDTarget::1";
    let mut export = export_around(&[], json!({"badRecordsHandling": kafka}));
    let shell = stage("pipeline", "executor_shell_ShellDExecutor", json!({"config.script": "true"}), &[], &[]);
    export["pipelineConfig"]["stopEventStages"] = json!([shell]);
    let (pipeline, verdict) = import(&export);
    assert_eq!(verdict.issues, []);
    assert_eq!(verdict.unsupported_features(), ["Error records to Kafka", "Shell executor"]);
    assert_eq!(
        [inputs(&pipeline, "errors"), inputs(&pipeline, "pipeline_2")],
        [["pipeline.errors"], ["pipeline.stop"]]
    );
    assert_eq!(pipeline.stages[3].settings["config.script"], "true");

    let settings = json!({"directory": "bad", "rotationIntervalSecs": "${2 * MINUTES}"});
    let to_file = stage("keep", "destination_recordstolocalfilesystem_ToErrorLocalFSDTarget", settings, &[], &[]);
    let mut export = export_around(&[], json!({}));
    export["pipelineConfig"]["errorStage"] = to_file;
    let (pipeline, verdict) = import(&export);
    assert!(verdict.is_valid(), "{verdict:?}");
    let keep = pipeline.stage("keep").unwrap();
    assert_eq!((keep.stage_type.as_str(), inputs(&pipeline, "keep")), ("local_fs", vec!["pipeline.errors".to_owned()]));
    assert_eq!(json!([keep.settings["directory"], keep.settings["format"]]), json!(["bad", "sdc_json"]));
}

#[test]
fn events_of_a_stage_that_has_none_are_unsupported() {
    let mut remover = stage("it", REMOVER, json!({"fields": ["/a"]}), &["in"], &["out"]);
    remover["eventLanes"] = json!(["news"]);
    let (_, verdict) = import(&export_around(&[remover, stage("listen", TRASH, json!({}), &["news"], &[])], json!({})));
    assert_eq!((verdict.unsupported_features(), verdict.issues), (vec!["Events of Field Remover".to_owned()], vec![]));
}

#[test]
fn to_error_can_stop_the_pipeline() {
    let settings = json!({"stopPipelineOnError": true, "errorMessage": "No amount"});
    let refuse = stage("it", "destination_toerror_ToErrorDTarget", settings, &["in"], &[]);
    let it = import(&export_around(&[refuse], json!({}))).0.stages.remove(1);
    assert_eq!((it.on_error, json!(it.settings)), (OnError::StopPipeline, json!({"message": "No amount"})));
}

#[test]
fn a_drawing_with_a_link_behind_a_card_is_arranged_anew() {
    let mut export = export_around(&[stage("other", TRASH, json!({}), &["in"], &[])], json!({}));
    export["pipelineConfig"]["stages"][2]["inputLanes"] = json!(["in"]);
    for at in 0..3 {
        export["pipelineConfig"]["stages"][at]["uiInfo"] = json!({"xPos": at * 220, "yPos": 0});
    }
    assert_eq!(import(&export).0.layout["drop"], Position { x: 240, y: 120 });
}

#[test]
fn other_engines_are_told_apart() {
    for (mode, engine) in [("BATCH", EngineType::Transformer), ("SNOWPARK", EngineType::Snowflake)] {
        let (pipeline, verdict) = import(&export_around(&[], json!({"executionMode": mode, "warehouse": "small"})));
        assert_eq!((pipeline.engine, verdict.is_valid()), (engine, false));
        assert_eq!(
            verdict.unsupported_features()[0],
            format!("{} pipelines, on a Data Collector engine", engine.label())
        );
    }
}

#[test]
fn labels_are_taken_once_each() {
    let mut export = export_around(&[], json!({}));
    export["pipelineConfig"]["metadata"] = json!({"labels": ["Sales", "", " Daily ", "Sales", null]});
    assert_eq!(open(export.to_string()).unwrap().pipelines[0].labels, ["Sales", "Daily"]);
}

#[test]
fn a_test_origin_is_kept_if_its_author_configured_it_and_never_blocks() {
    let with_test_origin = |class: &str, settings: Json| {
        let mut export = export_around(&[], json!({}));
        export["pipelineConfig"]["testOriginStage"] = stage("theirs", class, settings, &[], &["unread"]);
        let (pipeline, verdict) = import(&export);
        assert!(verdict.is_valid() && verdict.warnings.is_empty(), "{verdict:?}");
        pipeline.test_origin
    };
    let raw = |data: &str, format: &str| {
        with_test_origin("devtest_rawdata_RawDataDSource", json!({"rawData": data, "dataFormat": format}))
    };
    let own = raw(r#"{"sku": 1}"#, "JSON").unwrap();
    assert_eq!((own.id.as_str(), &own.settings["data"]), ("test_origin", &json!(r#"{"sku": 1}"#)));
    assert_eq!(raw("{\n \"f1\": \"abc\", \"f2\": \"xyz\", \"f3\": \"lmn\"}", "JSON"), None);
    assert!(!raw("x", "NETFLOW").unwrap().unsupported.is_empty());
    assert_eq!(with_test_origin("origin_example_MadeUpDSource", json!({"topic": "orders"})), None);
}
