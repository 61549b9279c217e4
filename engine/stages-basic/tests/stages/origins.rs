//! How the development origins pace themselves, end and resume.

use std::time::Duration;

use millrace_stage::{BatchLimit, Context, Json, Logic, Origin, Output, Supply, json};

use crate::harness::{build, lone_stage, values};

fn start(stage_type: &str, settings: &str, offset: Option<&Json>) -> Box<dyn Origin> {
    let logic = build(stage_type, &lone_stage(stage_type, settings).stages[0].settings, &Context::default());
    let Ok(Logic::Origin(mut origin)) = logic else { panic!("{stage_type} does not build as an origin") };
    origin.restore(offset).unwrap();
    origin
}

fn read(origin: &mut dyn Origin, records: usize) -> (Vec<Json>, Supply) {
    let mut output = Output::limited(BatchLimit { records, bytes: usize::MAX, may_defer: false });
    let supply = origin.read(&mut output).unwrap();
    let rejected = output.rejected.iter().map(|_| json!("error"));
    (values(&output.lanes[0]).into_iter().chain(rejected).collect(), supply)
}

#[test]
fn raw_data_resumes_in_the_middle_and_starts_afresh_after_its_end() {
    let settings = r#"data: "a\n1\n2,3\n4\n""#.to_owned() + "\nformat: delimited";
    let mut first = start("dev_raw_data", &settings, None);
    assert_eq!(read(&mut *first, 2), (vec![json!({"a": "1"}), json!("error")], Supply::More));

    let mut second = start("dev_raw_data", &settings, Some(&first.offset()));
    assert_eq!(read(&mut *second, 2), (vec![json!({"a": "4"})], Supply::Finished));

    let mut third = start("dev_raw_data", &settings, Some(&second.offset()));
    assert_eq!(read(&mut *third, 1).0, [json!({"a": "1"})]);
}

#[test]
fn raw_data_repeats_but_does_not_spin_on_nothing() {
    let mut origin = start("dev_raw_data", "stop_at_end: false", None);
    let pass = read(&mut *origin, 100);
    assert_eq!((pass.0.len(), pass.1), (3, Supply::More));
    assert_eq!(read(&mut *origin, 100), pass);

    let mut blank = start("dev_raw_data", "data: ' '\nstop_at_end: false", None);
    assert!(matches!(read(&mut *blank, 100), (records, Supply::Idle(_)) if records.is_empty()));
}

#[test]
fn the_generator_pauses_after_each_batch_however_it_is_cut() {
    let mut origin = start("dev_data_generator", "batch_size: 3\ndelay_ms: 50\nrecord_limit: 6", None);
    let reads = [2, 2, 9].map(|limit| read(&mut *origin, limit)).map(|(records, supply)| (records.len(), supply));
    assert_eq!(reads, [(2, Supply::More), (1, Supply::MoreAfter(Duration::from_millis(50))), (3, Supply::Finished)]);
}

#[test]
fn a_seeded_generator_resumes_with_the_values_of_an_unbroken_run() {
    let settings = "seed: 7\nfields: [{name: id}, {name: card, type: card_number}, {name: at, type: zoned_datetime}]";
    let (unbroken, _) = read(&mut *start("dev_data_generator", settings, None), 4);
    let mut first = start("dev_data_generator", settings, None);
    let (head, _) = read(&mut *first, 1);
    let (tail, _) = read(&mut *start("dev_data_generator", settings, Some(&first.offset())), 3);
    assert_eq!([head, tail].concat(), unbroken);
    assert_ne!(unbroken[0], unbroken[1]);

    for record in unbroken {
        let digits = record["card"].as_str().unwrap().chars().rev().map(|digit| digit.to_digit(10).unwrap());
        let weighed = digits.zip([1, 2].into_iter().cycle()).map(|(digit, weight)| digit * weight);
        assert_eq!(weighed.map(|product| product / 10 + product % 10).sum::<u32>() % 10, 0, "{record}");
    }
}
