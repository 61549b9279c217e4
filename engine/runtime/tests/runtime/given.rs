//! Records that a preview is given, as a browser sends them back.

use millrace_protocol::{ErrorView, RecordView, StagePreview};
use millrace_record::java::ZonedPattern;
use millrace_record::{BigDecimal, Header, Record, Type, Value};
use millrace_runtime::{PreviewError, PreviewOptions};
use millrace_stage::{Json, json};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::Bench;
use crate::preview::{OPEN_ENDED, numbers};

fn giving(stages: impl IntoIterator<Item = (&'static str, StagePreview)>) -> PreviewOptions {
    PreviewOptions {
        given: stages.into_iter().map(|(id, stage)| (id.to_owned(), stage)).collect(),
        ..PreviewOptions::default()
    }
}

fn outputs(records: Vec<RecordView>) -> StagePreview {
    StagePreview { outputs: vec![records], ..StagePreview::default() }
}

fn view(value: Json, types: Json) -> RecordView {
    serde_json::from_value(json!({"value": value, "types": types})).unwrap()
}

fn text() -> impl Strategy<Value = String> {
    let awkward = select(vec!['a', '/', '\'', '"', '\\', '[', ']', '*', ' ', '0', ':', '🔑']);
    vec(prop_oneof![3 => awkward, 1 => any::<char>()], 0..4).prop_map(String::from_iter)
}

fn value() -> impl Strategy<Value = Value> {
    let long = || prop_oneof![any::<i64>(), select(vec![i64::MIN, i64::MAX, (1 << 53) + 1])];
    let zoned = [
        "2020-07-01T14:30:15.000000123+02:00[Europe/Berlin]",
        "2020-10-25T02:30:00+01:00[Europe/Berlin]",
        "1969-12-31T23:59:59-03:30",
        "2000-01-01T00:00:00Z",
    ];
    let numbers = prop_oneof![
        any::<i8>().prop_map(Value::Byte),
        any::<i16>().prop_map(Value::Short),
        any::<i32>().prop_map(Value::Integer),
        long().prop_map(Value::Long),
        proptest::num::f32::ANY.prop_map(Value::Float),
        proptest::num::f64::ANY.prop_map(Value::Double),
        (prop_oneof![any::<i128>(), -100_i128..100], -40_i64..40).prop_map(|(digits, scale)| BigDecimal::new(
            digits.into(),
            scale
        )
        .into()),
    ];
    let times = (long(), select(vec![Value::Date as fn(i64) -> Value, Value::Time, Value::DateTime]));
    let leaf = prop_oneof![
        4 => numbers,
        2 => select(Type::ALL).prop_map(Value::Null),
        1 => any::<bool>().prop_map(Value::Boolean),
        1 => any::<char>().prop_map(Value::Char),
        1 => text().prop_map(Value::from),
        1 => vec(any::<u8>(), 0..5).prop_map(Value::ByteArray),
        1 => times.prop_map(|(millis, of)| of(millis)),
        1 => select(zoned.to_vec()).prop_map(|text| ZonedPattern::ISO_ZONED.parse(text).unwrap().into()),
        1 => text().prop_map(|name| Value::FileRef(std::path::Path::new(&name).into())),
    ];
    leaf.prop_recursive(3, 24, 5, |inner| {
        let map = || vec((text(), inner.clone()), 0..5).prop_map(|entries| entries.into_iter().collect());
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Value::List),
            map().prop_map(Value::Map),
            map().prop_map(Value::ListMap)
        ]
    })
}

#[test]
fn any_record_comes_back_from_its_view_as_it_was() {
    let bench = Bench::new();
    let inputs =
        (value(), vec((text(), text()), 0..3), vec((any::<Index>(), text(), text()), 0..3), text(), any::<u64>());
    let config = Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let checked = TestRunner::new(config).run(&inputs, |(value, attributes, field_attributes, source, position)| {
        let mut record = Record::new(value);
        attributes.iter().for_each(|(name, value)| record.header.set_attribute(name, value));
        for (index, name, value) in &field_attributes {
            record.set_field_attribute(index.get(&record.paths()), name, value);
        }
        let shown = record.to_preview();
        let sent = RecordView {
            id: format!("{source}::{position}"),
            value: shown.value.clone(),
            types: shown.types.clone(),
            attributes: shown.attributes.clone(),
            field_attributes: shown.field_attributes.clone(),
            creator: source,
            ..RecordView::default()
        };
        let received: RecordView = serde_json::from_str(&serde_json::to_string(&sent).unwrap()).unwrap();

        // Equality would overlook a decimal's scale and the sign of zero, and refuse NaN.
        let back = Record::from_preview(
            &millrace_record::Preview { value: received.value.clone(), ..shown },
            Header::default(),
        )
        .unwrap();
        prop_assert_eq!(format!("{:?}", back.value), format!("{:?}", record.value));
        prop_assert_eq!(&back.header, &record.header);
        for path in record.paths() {
            prop_assert!(back.field_attributes(&path).eq(record.field_attributes(&path)));
        }
        let yaml = "stages: [{id: in, type: count}, {id: on, type: route, inputs: [in]}]";
        let preview = bench.preview(yaml, &giving([("in", outputs(vec![received]))])).unwrap();
        prop_assert_eq!(json!(preview.stages["on"].outputs[0]).to_string(), json!([sent]).to_string());
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn a_given_stage_is_neither_run_nor_checked_and_the_rest_follow_from_it() {
    let bench = Bench::new();
    let broken = OPEN_ENDED.replace("to: 100", "to: many, needs: gone").replace("rejects: [1]", "panics_at: 7");
    let read = outputs(vec![view(json!({"n": 7}), json!({}))]);
    let edited = outputs(vec![view(json!({"n": "20"}), json!({"/n": "SHORT"})), view(json!({"n": 3}), json!({}))]);
    let preview = bench.preview(&broken, &giving([("in", read), ("trip", edited)])).unwrap();
    assert_eq!(
        [numbers(&preview, "in"), numbers(&preview, "trip"), numbers(&preview, "sum")],
        [vec![7], vec![20, 3], vec![20, 23]]
    );
}

#[test]
fn a_preview_of_its_own_records_is_the_same_preview() {
    let yaml = "
stages:
  - {id: in, type: count, events: true, settings: {to: 3}}
  - {id: add, type: trip, inputs: [in], settings: {adds: 10, rejects: [0]}}
  - {id: trip, type: trip, inputs: [add, in.events], settings: {rejects: [12]}}
  - {id: failed, type: route, inputs: [pipeline.errors], settings: {routes: [{output: a, when: '${record:path() == record:errorStage()}'}]}}
";
    let bench = Bench::new();
    let timeless = |mut preview: millrace_protocol::Preview| {
        let StagePreview { fed, outputs, .. } = &mut preview.stages["failed"];
        outputs.iter_mut().chain([fed]).flatten().for_each(|record| record.error.as_mut().unwrap()["time"] = json!(0));
        preview
    };
    let first = timeless(bench.preview(yaml, &PreviewOptions::default()).unwrap());
    let fed = &first.stages["failed"].fed;
    assert_eq!(fed.iter().map(|record| &record.value["n"]).collect::<Vec<_>>(), [0, 2], "as the origin read them");
    assert_eq!(first.stages["trip"].outputs[0][0].stage_path, "in:add:trip");
    for given in [&["in"][..], &["in", "add"], &["in", "add", "failed"]] {
        let options = giving(given.iter().map(|id| (*id, first.stages[*id].clone())));
        let again = timeless(bench.preview(yaml, &options).unwrap());
        assert_eq!(
            (&again.stages["in"], &again.stages["trip"]),
            (&first.stages["in"], &first.stages["trip"]),
            "{given:?}"
        );
        let blamed = |record: &RecordView| (record.value.clone(), record.error.clone());
        let failed = |preview: &millrace_protocol::Preview| {
            preview.stages["failed"].outputs.concat().iter().map(blamed).collect::<Vec<_>>()
        };
        assert_eq!(failed(&again), failed(&first), "{given:?}");
        assert_eq!(again.stages["add"].errors, first.stages["add"].errors);
    }
}

#[test]
fn a_value_that_does_not_fit_is_refused_with_its_stage_record_and_path() {
    let bench = Bench::new();
    let refusal = |id, stage| match bench.preview(OPEN_ENDED, &giving([(id, stage)])) {
        Err(PreviewError::Given { field, message }) => (field, message),
        other => panic!("{other:?}"),
    };
    let misfits = [
        (json!(128), "BYTE"),
        (json!(1.5), "LONG"),
        (json!("9223372036854775808"), "LONG"),
        (json!(1e39), "FLOAT"),
        (json!("1E+999999999"), "DECIMAL"),
        (json!("ab"), "CHAR"),
        (json!("yes"), "BOOLEAN"),
        (json!("%"), "BYTE_ARRAY"),
        (json!("2020-07-01"), "DATE"),
        (json!("noon"), "ZONED_DATETIME"),
        (json!([]), "MAP"),
        (json!({}), "STRING"),
        (json!("x"), "LIST"),
        (json!(1), "NUMERAL"),
    ];
    for (value, wanted) in misfits {
        let bad = view(json!({"a b": [value]}), json!({"/'a b'[0]": wanted}));
        let (field, message) = refusal("in", outputs(vec![RecordView::default(), bad]));
        assert_eq!(field, "given.in.outputs[0][1]");
        assert!(message.starts_with("“in”, record 2, /'a b'[0]: ") && message.contains(wanted), "{message}");
    }
    let record = view(json!("x"), json!({"/": "LONG"}));
    let errors = vec![ErrorView { code: "E".into(), message: String::new(), record }];
    assert_eq!(refusal("trip", StagePreview { errors, ..StagePreview::default() }).0, "given.trip.errors[0]");
    assert_eq!(refusal("gone", StagePreview::default()).0, "given.gone");
}
