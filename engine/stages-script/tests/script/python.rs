//! What only Python has.

use std::process::Command;

use millrace_record::{Record, Value};
use millrace_stage::json;

use crate::{assert_has, bench, evaluate, evaluating, failure_of, fed, issue_of, uploads};

#[test]
fn a_new_stage_is_plain_python_3() {
    let script = "records[0].value = [7 / 2, f'${7}', 'é'.encode() == b'\\xc3\\xa9']; output.write(records[0])";
    assert_eq!(evaluate("python", json!({"script": script}), json!({})), json!([3.5, "$7", true]));
    assert_eq!(issue_of(&bench(), &evaluating("python", json!({"script": "print 1"}))).code, "SCRIPTING_03");
}

#[test]
fn it_imports_uploaded_modules_and_zips() {
    let bench = fed([json!(20)]);
    let folder = uploads(&bench, "python");
    std::fs::write(folder.join("twice.py"), "def twice(n): return 2 * n").unwrap();
    let zip = "import zipfile; zipfile.ZipFile('lib.zip', 'w').writestr('packed/__init__.py', 'ONE = 1')";
    assert!(Command::new("python3").args(["-c", zip]).current_dir(&folder).status().unwrap().success());
    let script =
        "import packed, twice\nrecords[0].value = twice.twice(records[0].value) + packed.ONE\noutput.write(records[0])";
    bench.run(&evaluating("python", json!({"script": script})));
    assert_eq!(bench.sink.values(), [json!(41)]);
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 2, "nothing is left among the uploads");
}

#[test]
fn a_missing_module_is_named_and_is_no_records_fault() {
    let issue =
        issue_of(&bench(), &evaluating("python", json!({"init_script": "import os\nfrom absent.inner import x"})));
    assert_eq!(issue.field.as_deref(), Some("init_script"));
    assert_has(&issue.message, "needs the module absent at line 2 of the init script");

    let optional = "try: import absent\nexcept ImportError: output.write(records[0])";
    assert_eq!(evaluate("python", json!({"script": optional}), json!(1)), 1);

    let (_, message) = failure_of("python", json!({"script": "if records: import absent", "mode": "record"}));
    assert_has(&message, "needs the module absent at line 1");
}

#[test]
fn printing_and_reading_do_not_disturb_the_talk() {
    let script = r#"
import os, sys
print('{"done": []}' * 100000)
os.system('echo more; cat')
records[0].value = sys.stdin.read()
output.write(records[0])"#;
    assert_eq!(evaluate("python", json!({"script": script}), json!(1)), "");
}

#[test]
fn an_interpreter_that_ends_fails_the_run_with_its_last_words() {
    let ran =
        fed([json!({})]).try_run(&evaluating("python", json!({"script": "import os; print('bye'); os._exit(3)"})));
    assert_eq!(ran.failure().code, "script_crashed");
    assert_has(&ran.failure().message, "exit status: 3");
    assert_has(ran.detail.as_deref().unwrap(), "bye");
}

#[test]
fn times_are_in_the_pipelines_zone() {
    let script = "
import datetime
records[0].value = [records[0].value.isoformat(), datetime.datetime(1970, 1, 1, 12)]
output.write(records[0])";
    for zone in ["Asia/Kolkata", "GMT+05:30"] {
        let (bench, mut pipeline) = (bench(), evaluating("python", json!({"script": script})));
        bench.feed.add([Record::new(Value::DateTime(0))]);
        pipeline.settings.insert("time_zone".to_owned(), json!(zone));
        bench.run(&pipeline);
        assert_eq!(bench.sink.values(), [json!(["1970-01-01T05:30:00+05:30", 23_400_000])], "{zone}");
    }
}

#[test]
fn it_reads_a_whole_file() {
    let bench = bench();
    let file = bench.path().join("whole.bin");
    std::fs::write(&file, [0, 200]).unwrap();
    bench.feed.add([Record::new(Value::FileRef(file.into()))]);
    let script = "
stream = records[0].value.getInputStream()
records[0].value = [len(open(records[0].value, 'rb').read()), stream.read(), stream.read(), stream.read()]
output.write(records[0])";
    bench.run(&evaluating("python", json!({"script": script})));
    assert_eq!(bench.sink.values(), [json!([2, 0, 200, -1])]);
}
