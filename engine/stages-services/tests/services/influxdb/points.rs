//! What InfluxDB makes of the lines.

use millrace_record::{Map, Record, Value};
use millrace_stage::json;

use super::Database;
use crate::{bench, codes, ran};

#[test]
fn any_text_comes_back_as_it_was_or_is_an_error_record() {
    const LETTERS: [char; 14] = ['a', 'b', 'c', 'é', ' ', ',', '=', '"', '\'', '\\', '#', '\n', 'i', '1'];
    let mut random = fastrand::Rng::with_seed(7);
    let mut text = || (0..random.usize(1..5)).map(|_| random.choice(LETTERS).unwrap()).collect::<String>();
    let record = |at| json!({"at": at, "m": text(), "tags": {format!("{}t", text()): text()}, "v": {text(): text()}});
    let (input, database) = ((0..400).map(record).collect::<Vec<_>>(), Database::new());
    let settings = json!({"measurement": "${record:value('/m')}", "tags": ["/tags"], "time": "/at"});
    let (bench, pipeline) = (bench(), database.pipeline(settings));
    bench.feed.add_json(input.clone());
    let counts = bench.run(&pipeline).counts.records;
    assert!(counts.output > 80 && codes(&bench).iter().all(|code| code == "unwritable_point"), "{:?}", bench.errors());

    let (rows, measurements) = (database.rows("SELECT * FROM /.*/"), database.rows("SHOW MEASUREMENTS"));
    assert_eq!(rows.len() as u64, counts.output);
    for row in rows {
        let given = &input[row["time"].as_u64().unwrap() as usize / 1_000_000];
        assert_eq!(
            row,
            crate::with(crate::with(json!({"time": row["time"]}), given["tags"].clone()), given["v"].clone())
        );
        assert!(measurements.contains(&json!({"name": given["m"]})), "{given}");
    }
}

#[test]
fn values_keep_their_types() {
    let (bench, database) = (bench(), Database::new());
    let values = [
        ("long", Value::Long(i64::MAX)),
        ("double", Value::Double(1e300)),
        ("whole", Value::Double(2.0)),
        ("decimal", Value::Decimal(Box::new("1.25".parse().unwrap()))),
        ("flag", true.into()),
        ("date", Value::DateTime(5)),
        ("none", Value::NULL),
    ];
    bench.feed.add([Record::new(Map::from_iter([("v", Value::Map(Map::from_iter(values))), ("at", Value::Date(-7))]))]);
    bench.run(&database.pipeline(json!({"time": "/at", "time_unit": "hours"})));
    let expected = json!({"time": -7_000_000, "long": i64::MAX, "double": 1e300, "whole": 2, "decimal": 1.25, "flag": true, "date": 5});
    assert_eq!(database.rows("SELECT * FROM m"), [expected]);
    let types: Vec<_> = database.rows("SHOW FIELD KEYS").iter().map(|row| row["fieldType"].clone()).collect();
    assert_eq!(types, ["integer", "float", "float", "boolean", "integer", "float"]);
}

#[test]
fn whole_numbers_mix_with_fractions_only_as_floats_and_untimed_points_all_stay() {
    for (as_floats, errors, sum) in [(false, 1, json!(43)), (true, 0, json!(63.5))] {
        let database = Database::new();
        let input = [json!({"v": 21}), json!({"v": 20.5}), json!({"v": 22})];
        let bench = ran(&database.pipeline(json!({"whole_numbers_as_floats": as_floats})), input);
        assert_eq!(codes(&bench), vec!["refused_point"; errors]);
        assert_eq!(database.rows("SELECT sum(v) FROM m")[0]["sum"], sum);
    }
}

#[test]
fn a_record_that_makes_no_point_is_an_error_record() {
    let (database, bench) = (Database::new(), bench());
    let settings =
        json!({"measurement": "${record:value('/m')}", "tags": ["/t"], "time": "/at", "time_unit": "seconds"});
    let changed = |change| crate::with(json!({"m": "m", "t": "", "v": 1, "at": 2}), change);
    let faults = [
        (json!({"m": null}), "INFLUX_07"),
        (json!({"v": null}), "INFLUX_06"),
        (json!({"t": [1]}), "INFLUX_08"),
        (json!({"at": "noon"}), "INFLUX_09"),
        (json!({"at": 1_767_225_600_000_i64}), "INFLUX_09"),
        (json!({"v": [1]}), "unwritable_point"),
        (json!({"v": {"time": 1}}), "unwritable_point"),
    ];
    bench.feed.add_json(faults.iter().map(|(change, _)| changed(change.clone())).chain([changed(json!({}))]));
    bench.feed.add([Record::new(Map::from_iter([("m", Value::from("m")), ("at", 1.into()), ("v", f64::NAN.into())]))]);
    bench.run(&database.pipeline(settings));
    assert_eq!(codes(&bench), faults.iter().map(|(_, code)| *code).chain(["unwritable_point"]).collect::<Vec<_>>());
    assert_eq!(database.rows("SELECT * FROM m"), [json!({"time": 2_000_000_000, "v": 1})]);
}

#[test]
fn collectds_values_each_make_a_measurement() {
    let half_past_ten = (10_i64 << 30) + (1 << 29);
    let record = json!({
        "plugin": "disk", "host": "h", "plugin_instance": "sda", "type_instance": "", "rack": "r1",
        "time_hires": half_past_ten, "read": 1.5, "write": 2.5,
    });
    for (lenient, time) in [(false, 10_500_000_000_i64), (true, 10_576_460_752)] {
        let database = Database::new();
        let pipeline = database.pipeline(json!({"layout": "collectd", "tags": ["/rack"], "lenient": lenient}));
        let bench = ran(&pipeline, [record.clone(), json!({"time": 1}), json!({"plugin": "p"})]);
        assert_eq!(codes(&bench), ["INFLUX_03", "INFLUX_04"]);
        let point = |value| json!({"time": time, "host": "h", "instance": "sda", "rack": "r1", "value": value});
        assert_eq!(database.rows("SELECT * FROM disk_read, disk_write"), [point(1.5), point(2.5)]);
    }
}
