//! What an evaluator does in every language.

use std::sync::{Arc, Mutex};

use millrace_record::{ErrorDetails, FieldPath};
use millrace_stage::{Context, Json, Log, Logic, Output, json};
use millrace_trials::records;

use crate::{assert_has, errors, evaluating, failure_of, fed, issue_of};

/// The scripts count the records, and use each of the `sdc` objects in the same way.
#[track_caller]
fn uses_the_sdc_objects(language: &str, [init, script, destroy]: [&str; 3]) {
    let bench = crate::bench();
    bench.feed.add(records(r#"{"n": 1} {"n": 2} {"n": 3} {"n": 4}"#).into_iter().map(|mut record| {
        record.header.set_attribute("old", "x");
        record.header.set_error(ErrorDetails { code: "EARLIER".to_owned(), time: 1 << 40, ..ErrorDetails::default() });
        record.set_field_attribute(&FieldPath::parse("/n").unwrap(), "unit", "kg");
        record
    }));
    let settings = json!({
        "mode": "record", "init_script": init, "script": script, "destroy_script": destroy,
        "parameters": [{"name": "region", "value": "${REGION}-1"}],
        "secret_parameters": [{"name": "key", "value": "s3cr3t"}],
    });
    let mut pipeline = evaluating(language, settings);
    pipeline
        .parameters
        .extend([("REGION", "eu"), ("DB_PASSWORD", "hidden")].map(|(name, it)| (name.into(), it.into())));
    bench.run(&pipeline);

    let views = bench.sink.views();
    let facts = json!(["eu-1", "s3cr3t", {"REGION": "eu"}, false, false, true, "kg", "EARLIER", null]);
    let values = [json!({"n": 1, "gap": null}), facts, json!({"n": 4, "gap": null})];
    assert_eq!(bench.sink.values(), values);
    assert_eq!(views[0].types["/gap"], "LONG");
    assert_eq!(json!(views[0].attributes), json!({"seen": "1"}));
    assert_eq!(bench.sink.records()[1].header.source_id(), "made::7");

    let errors = errors(&bench);
    assert_eq!(errors[0], ("SCRIPTING_04".to_owned(), "Script sent record to error: two has [secret]".to_owned()));
    assert_eq!((errors[1].0.as_str(), errors.len()), ("SCRIPTING_05", 2));
    assert_has(&errors[1].1, "at line 5: three");

    let event = bench.event_sink.views().remove(0);
    assert_eq!((event.value, bench.event_sink.count()), (json!({"count": 4}), 1));
    assert_eq!((&*event.attributes["sdc.event.type"], &*event.attributes["sdc.event.version"]), ("total", "2"));
}

#[test]
fn javascript_has_the_sdc_objects() {
    let script = "const [record] = sdc.records, n = record.value.n;
        record.attributes.seen = ++state.count;
        delete record.attributes.old;
        if (n === 2) return error.write(record, `two has ${sdc.userParams.key}`);
        if (n === 3) throw new Error('three');
        record.value.gap = NULL_LONG;
        output.write(record);
        if (n === 1) {
          const made = sdcFunctions.createRecord('made::7');
          made.value = [sdc.userParams.region, sdc.userParams.get('key'), sdc.pipelineParameters(), sdc.isPreview(),
            sdc.isStopped(), sdc.getFieldNull(record, '/gap') === sdc.NULL_LONG,
            record.sdcRecord.get('/n').getAttribute('unit'), record.errorCode, made.errorCode];
          sdc.output.write(made);
          made.value = 'a change after the write';
        }";
    let destroy =
        "const event = sdc.createEvent('total', version); event.value = {count: state.count}; sdc.toEvent(event);";
    uses_the_sdc_objects("javascript", ["sdc.state.count = 0; const version = 2;", script, destroy]);
}

#[test]
fn python_has_the_sdc_objects() {
    let script = "record, = sdc.records; n = record.value['n']
state['count'] += 1
record.attributes['seen'] = state['count']
del record.attributes['old']
if n == 3: raise ValueError('three')
record.value['gap'] = NULL_LONG
if n == 2: error.write(record, 'two has ' + sdc.userParams['key'])
else: output.write(record)
if n == 1:
    made = sdcFunctions.createRecord('made::7')
    made.value = [sdc.userParams['region'], sdc.userParams.get('key'), sdc.pipelineParameters(), sdc.isPreview(),
        sdc.isStopped(), sdc.getFieldNull(record, '/gap') is sdc.NULL_LONG,
        record.sdcRecord.get('/n').getAttribute('unit'), record.errorCode, made.errorCode]
    sdc.output.write(made)
    made.value.clear()";
    let destroy =
        "event = sdc.createEvent('total', version); event.value = {'count': state['count']}; sdc.toEvent(event)";
    uses_the_sdc_objects("python", ["sdc.state['count'] = 0; version = 2", script, destroy]);
}

#[test]
fn groovy_has_the_sdc_objects() {
    let script = r#"def record = sdc.records[0], n = record.value.n
        record.attributes.seen = ++state.count
        record.attributes.remove('old')
        if (n == 2) return error.write(record, "two has ${sdc.userParams.key}")
        if (n == 3) throw new IllegalStateException('three')
        record.value.gap = NULL_LONG
        output.write(record)
        log.info('wrote {} of {}', n, null)
        println 'what is printed does not get into the talk'
        if (n == 1) {
            def made = sdcFunctions.createRecord('made::7')
            made.value = ["${sdc.userParams.region}", sdc.userParams['key'], sdc.pipelineParameters(), sdc.isPreview(),
                sdc.isStopped(), sdc.getFieldNull(record, '/gap') == sdc.NULL_LONG,
                record.sdcRecord.get('/n').getAttribute('unit'), record.errorCode, made.errorCode]
            sdc.output.write(made)
            made.value.clear()
        }"#;
    let destroy =
        "def event = sdc.createEvent('total', version); event.value = [count: state.count]; sdc.toEvent(event)";
    uses_the_sdc_objects("groovy", ["sdc.state.count = 0; version = 2", script, destroy]);
}

const FAILING: [(&str, &str, &str); 2] = [
    ("javascript", "output.write(records[0]);\nthrow new RangeError(records[0].value.card);", "RangeError"),
    ("python", "output.write(records[0])\nraise KeyError(records[0].value['card'])", "KeyError"),
];

#[test]
fn a_failed_batch_fails_the_run_with_its_line_and_without_its_values() {
    for (language, script, kind) in FAILING {
        let bench = fed([json!({"card": "4111"})]);
        let ran = bench.try_run(&evaluating(language, json!({"script": script})));
        assert_eq!(ran.failure().code, "SCRIPTING_06");
        assert_eq!(ran.failure().message, format!("The script failed at line 2 with {kind}."));
        assert_has(ran.detail.as_deref().unwrap(), "4111");

        bench.run(&evaluating(language, json!({})));
        assert_eq!(bench.sink.values(), [json!({"card": "4111"})], "the mended script gets the record again");
    }
}

#[test]
fn a_failed_batch_can_be_rejected_instead() {
    for (language, script, _) in FAILING {
        let bench = fed([json!({"card": "1"}), json!({"card": "2"})]);
        bench.run(&evaluating(language, json!({"script": script, "rejects_batch": true})));
        let codes: Vec<_> = errors(&bench).into_iter().map(|(code, _)| code).collect();
        assert_eq!((codes, bench.sink.count()), (vec!["SCRIPTING_06".to_owned(); 2], 0));
    }
}

#[test]
fn a_failed_init_script_fails_the_start_and_a_failed_destroy_script_nothing() {
    for language in ["javascript", "python"] {
        let ran = fed([]).try_run(&evaluating(language, json!({"init_script": "\n\nnothing()"})));
        assert_eq!(ran.failure().code, "SCRIPTING_08");
        assert_has(&ran.failure().message, "at line 3 of the init script");

        let bench = fed([json!(1)]);
        bench.run(&evaluating(language, json!({"destroy_script": "nothing()"})));
        assert_eq!(bench.sink.count(), 1);
    }
}

#[test]
fn validation_blames_the_script_that_does_not_compile_and_runs_none() {
    for language in ["javascript", "python"] {
        let bench = fed([]);
        let issue = issue_of(&bench, &evaluating(language, json!({"destroy_script": "a = 1\nb = = 2\nc = 3"})));
        assert_eq!((issue.field.as_deref(), issue.code.as_str()), (Some("destroy_script"), "SCRIPTING_03"));
        assert_has(&issue.message, "at line 2 of the destroy script");
        assert!(bench.validate_explicitly(&evaluating(language, json!({"init_script": "nothing()"}))).is_valid());
    }
}

#[test]
fn only_an_event_can_be_sent_as_one() {
    for language in ["javascript", "python"] {
        let ran = fed([json!({})]).try_run(&evaluating(language, json!({"script": "sdc.toEvent(records[0])"})));
        assert_has(ran.detail.as_deref().unwrap(), "SCRIPTING_07");
    }
}

const ENDLESS: [(&str, &str); 2] = [
    ("javascript", "let n = 0;\nwhile (true) { try { while (true) n = Math.abs(n); } catch {} }"),
    ("python", "n = 0\nwhile True: n += 1"),
];

#[test]
fn the_time_limit_ends_a_script_and_tells_where_it_was() {
    for (language, script) in ENDLESS {
        let (code, message) = failure_of(language, json!({"script": script, "time_limit_seconds": 5}));
        assert_eq!(
            (&*code, &*message),
            ("script_time", "The script passed its time limit of 5 s. It was last seen at line 2.")
        );
    }
}

#[test]
fn a_force_stop_ends_a_script_that_has_no_limit() {
    for (language, script) in ENDLESS {
        let bench = fed([json!({})]);
        let mut running = bench.start(&evaluating(language, json!({"script": script, "time_limit_seconds": 0})));
        running.until("the record's reading", |_| bench.feed.furthest() == 1);
        std::thread::sleep(std::time::Duration::from_millis(300));
        assert_eq!(running.halt().counts.records.output, 0);
    }
}

#[test]
fn the_memory_limit_fails_the_run_and_makes_no_error_record() {
    let scripts = [
        ("javascript", "state.all = [];\nfor (let n = 0; n < 1000; n++) state.all.push(new Uint8Array(1 << 20));"),
        ("javascript", "state.all = null;\nfor (let n = 0; n < 1e7; n++) state.all = {next: state.all};"),
        ("python", "state['all'] = []\nfor n in range(1000): state['all'].append(bytearray(1 << 20))"),
        ("python", "state['all'] = None\nfor n in range(10 ** 7): state['all'] = [state['all']]"),
    ];
    for (language, script) in scripts {
        let (code, message) = failure_of(language, json!({"script": script, "mode": "record", "memory_limit_mb": 64}));
        assert_eq!(code, "script_memory", "{script}: {message}");
        assert_has(&message, "memory limit of 64 MB");
    }
}

#[test]
fn endless_recursion_is_an_error_of_the_script() {
    for (language, script) in [("javascript", "const f = () => 1 + f(); f();"), ("python", "f = lambda: f()\nf()")] {
        assert_eq!(failure_of(language, json!({"script": script})).0, "SCRIPTING_06");
    }
}

#[test]
fn a_script_sees_a_stop_and_its_batch_is_kept() {
    let scripts = [
        ("javascript", "while (!sdc.isStopped()) sdc.sleep(60000);\noutput.write(records[0]);"),
        ("python", "while not sdc.isStopped(): sdc.sleep(60000)\noutput.write(records[0])"),
    ];
    for (language, script) in scripts {
        let bench = fed([json!(1)]);
        let mut running = bench.start(&evaluating(language, json!({"script": script})));
        running.until("the record's reading", |_| bench.feed.furthest() == 1);
        assert_eq!(running.stop().counts.records.output, 1);
    }
}

#[test]
fn a_preview_runs_all_three_scripts_and_says_that_it_is_one() {
    for language in ["javascript", "python"] {
        let settings = json!({
            "init_script": "state['is'] = sdc.isPreview()",
            "script": "records[0].value = state['is']; output.write(records[0])",
            "destroy_script": "sdc.toEvent(sdc.createEvent('end', 1))",
        });
        let preview = fed([json!(1)]).preview(&evaluating(language, settings));
        let outputs = &preview.stages[&format!("{language}_evaluator")].outputs;
        assert_eq!((&outputs[0][0].value, outputs[1].len()), (&json!(true), 1));
    }
}

#[test]
fn the_scripts_log_reaches_the_hub_only_on_request_and_without_secrets() {
    let logged = |stage_type: &str, log_to_hub: bool| {
        let lines = Arc::<Mutex<Vec<String>>>::default();
        let sink = lines.clone();
        let log = Log::new(move |level, _, line| sink.lock().unwrap().push(format!("{level:?}: {line}")));
        let settings: Json = json!({
            "script": "log.warn('{} has {}', records[0].value, sdc.userParams['key'], 1); log.debug('more')",
            "secret_parameters": [{"name": "key", "value": "s3cr3t"}],
            "log_to_hub": log_to_hub,
        });
        let entry = millrace_stages_script::stages().into_iter().find(|it| it.about.stage_type == stage_type).unwrap();
        let built = (entry.build)(settings.as_object().unwrap(), &Context { log, ..Context::default() });
        let Ok(Logic::StatefulProcessor(mut evaluator)) = built else { panic!("it is not built") };
        evaluator.process(records(r#""Ada""#), &mut Output::new(1)).unwrap();
        lines.lock().unwrap().clone()
    };
    for stage_type in ["javascript_evaluator", "python_evaluator"] {
        assert_eq!(logged(stage_type, true), ["Warning: Ada has [secret] 1"]);
        assert_eq!(logged(stage_type, false), [""; 0]);
    }
}
