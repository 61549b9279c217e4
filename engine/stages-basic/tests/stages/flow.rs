//! The stages that make events and errors, and those that steer a run.

use std::path::Path;

use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{BatchLimit, Context, Finish, Json, Logic, Output, StatefulProcessor, json};

use crate::harness::{REGISTRY, build, lone_stage, records, values};

fn logic(stage_type: &str, settings: &str, context: &Context) -> Logic {
    build(stage_type, &lone_stage(stage_type, settings).stages[0].settings, context).unwrap()
}

fn with_events(private_dir: &Path) -> Context {
    Context { wants_events: true, private_dir: private_dir.to_owned(), ..Context::default() }
}

fn stateful(stage_type: &str, settings: &str, context: &Context) -> Box<dyn StatefulProcessor> {
    let Logic::StatefulProcessor(stage) = logic(stage_type, settings, context) else { panic!("it keeps no state") };
    stage
}

/// One batch through a stage of any kind, and then the end of the run.
fn run(stage_type: &str, settings: &str, input: Vec<Record>) -> Output {
    let mut output = Output::limited(BatchLimit { records: 1000, bytes: usize::MAX, may_defer: false });
    match logic(stage_type, settings, &with_events(Path::new(""))) {
        Logic::Origin(mut origin) => drop(origin.read(&mut output).unwrap()),
        Logic::Processor(stage) => input.into_iter().for_each(|record| stage.process(record, &mut output)),
        Logic::StatefulProcessor(mut stage) => {
            stage.process(input, &mut output).unwrap();
            (0..2).for_each(|_| stage.tick(true, &mut output).unwrap());
        }
        Logic::Destination(mut stage) => stage.write(input, &mut output).unwrap(),
    }
    output
}

fn event_types(output: &Output) -> Vec<String> {
    output.events.iter().map(|event| event.header.attribute("sdc.event.type").unwrap().into_owned()).collect()
}

#[test]
fn a_stop_ends_a_delay_of_weeks_and_loses_nothing() {
    let context = Context::default();
    let (mut delay, mut output) = (stateful("delay", "delay_ms: 4000000000", &context), Output::new(1));
    std::thread::spawn(move || context.stop.cancel());
    delay.process(records("1 2"), &mut output).unwrap();
    assert_eq!(values(&output.lanes[0]), [1, 2]);
}

#[test]
fn the_finisher_waits_for_its_event() {
    let event = |event_type| vec![Context::default().event(event_type, 1, "")];
    let picky = "event_type: no-more-data\nreset_origin: true";
    assert_eq!(run("pipeline_finisher", "", records("{}")).finish, Some(Finish { reset_origin: false }));
    assert_eq!(run("pipeline_finisher", picky, [records("{}"), event("new-file")].concat()).finish, None);
    assert_eq!(run("pipeline_finisher", picky, event("no-more-data")).finish, Some(Finish { reset_origin: true }));
}

#[test]
fn to_error_says_what_it_is_told_to() {
    for (settings, code, message) in [
        ("", "TOERROR_00", "Sent to error by previous stage"),
        ("message: No ${record:value('/id')}", "TOERROR_01", "No 7"),
    ] {
        let error = run("to_error", settings, records(r#"{"id": 7}"#)).rejected.remove(0).error;
        assert_eq!((error.code, error.message.as_str()), (code, message));
    }
}

#[test]
fn the_dev_stages_make_events() {
    for (stage_type, settings, event_type) in [
        ("to_event", "", "event-target"),
        ("dev_raw_data", "event_data: '{\"id\": 0}'", "raw-data-event"),
        ("dev_data_generator", "fields: [{name: id, type: long_sequence}]\nrecord_limit: 1", "generated-event"),
    ] {
        let output = run(stage_type, settings, records(r#"{"id": 0}"#));
        assert_eq!(event_types(&output), [event_type]);
        assert_eq!(values(&output.events), [json!({"id": 0})]);
    }
}

const SALES: &str = r#"{"city": "Oslo", "n": 1} {"city": "Oslo", "n": "4"} {"city": "Rome", "n": 7} {"city": "Rome"}"#;

/// No window of a day ends during a test, in the zone that is furthest from its midnight.
fn aggregation(row: &str) -> String {
    let is_midday = (6..18).contains(&(jiff::Timestamp::now().as_second() / 3600 % 24));
    let zone = if is_midday { "UTC" } else { "Etc/GMT-12" };
    let value = r#"value: "${record:value('/n')}""#;
    format!("length_seconds: 86400\ntime_zone: {zone}\naggregations: [{{name: it, {value}, {row}}}]")
}

fn figures(output: &Output) -> Json {
    assert_eq!(event_types(output), ["rolling.window.aggregator"]);
    values(&output.events)[0]["aggregatable"].clone()
}

#[test]
fn each_function_gives_its_figure_once_at_the_end_of_a_run() {
    for (function, figure, strict, lenient) in [
        ("count", "count", json!(4), json!(4)),
        ("sum_integer", "sum", json!(12), json!(12)),
        ("sum_double", "sum", json!(12.0), json!(12.0)),
        ("avg_integer", "average", json!(4), json!(3)),
        ("avg_double", "average", json!(4.0), json!(3.0)),
        ("min_integer", "min", json!(1), json!(0)),
        ("min_double", "min", json!(1.0), json!(0.0)),
        ("max_integer", "max", json!(7), json!(7)),
        ("max_double", "max", json!(7.0), json!(7.0)),
        ("std_dev", "stdDev", json!(3.0), json!(10_f64.sqrt())),
    ] {
        for (more, expected) in [("", strict), ("\nlenient: true", lenient)] {
            let settings = aggregation(&format!("function: {function}")) + more;
            let output = run("windowing_aggregator", &settings, records(SALES));
            assert_eq!((&figures(&output)[figure], output.lanes[0].len()), (&expected, 4), "{settings}");
        }
    }
}

#[test]
fn filters_and_groups_apply_and_an_error_is_in_no_total() {
    let row = r#"function: sum_integer, group_by: "${record:value('/city')}", filter: "${record:exists('/n')}""#;
    let bad = r#"{"city": "Oslo", "n": "x"} {"city": "Oslo", "n": 0.5} {"city": "Bern", "n": 1} {"city": "Graz"}"#;
    let output = run("windowing_aggregator", &(aggregation(row) + "\nmax_groups: 2"), records(&[SALES, bad].concat()));
    let group = |name, sum, count| json!({"name": name, "sum": sum, "count": count, "type": "LongSumAggregatable"});
    assert_eq!(figures(&output)["groups"], json!({"Oslo": group("Oslo", 5, 2), "Rome": group("Rome", 7, 1)}));
    assert_eq!((output.rejected.len(), output.lanes[0].len()), (3, 5));
}

#[test]
fn a_crash_goes_back_to_the_totals_of_the_checkpoint_which_quotes_no_record() {
    let folder = tempfile::tempdir().unwrap();
    let settings = aggregation(r#"function: sum_integer, group_by: "${record:value('/city')}""#);
    let start = || stateful("windowing_aggregator", &settings, &with_events(folder.path()));
    let (mut stage, mut states) = (start(), Vec::new());
    for is_stored in [true, true, false] {
        stage.process(records(SALES), &mut Output::new(1)).unwrap();
        let prepared = stage.prepare(false).unwrap();
        prepared.flush.unwrap()().unwrap();
        if is_stored {
            stage.commit().unwrap();
            states.push(prepared.state);
        }
    }
    assert!(stage.wake_at().is_some() && !states[1].to_string().contains("Oslo"));

    let (mut stage, mut output) = (start(), Output::new(1));
    stage.restore(states.last()).unwrap();
    stage.tick(true, &mut output).unwrap();
    assert_eq!(figures(&output)["groups"]["Oslo"]["sum"], 10);
    assert_eq!((stage.prepare(true).unwrap().state, stage.wake_at()), (Json::Null, None));
    stage.commit().unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn an_imported_aggregator_reports_all_its_results_as_one_text() {
    let rows = json!([{"aggregationName": "seen"}, {"aggregationName": "off", "enabled": false}]);
    let theirs =
        json!({"config.windowType": "SLIDING", "config.windowLength": "TW_1H", "config.aggregatorConfigs": rows});
    let mut translation = Translation::new(2, theirs.as_object().unwrap().clone(), Vec::new());
    (REGISTRY.get("windowing_aggregator").unwrap().translate)(&mut translation);
    let ours = json!(translation.finish().settings);
    assert_eq!([&ours["length_seconds"], &ours["step_seconds"]], [3600, 60]);

    let output = run("windowing_aggregator", &ours.to_string(), records(SALES));
    assert_eq!(event_types(&output), ["sliding.window.all.aggregators"]);
    let results: Vec<Json> = serde_json::from_str(output.events[0].value.as_str().unwrap()).unwrap();
    let figures: Vec<_> = results.iter().map(|result| &result["aggregatable"]).collect();
    assert_eq!(figures, [&json!({"name": "seen", "count": 4, "type": "CounterAggregatable"})]);
}
