//! What only JavaScript has.

use millrace_stage::json;

use crate::{assert_has, evaluate, evaluating, failure_of, fed, uploads};

#[test]
fn it_has_no_way_to_files_or_the_network() {
    let script = "
        const names = ['std', 'os', 'host', 'process', 'fetch', 'XMLHttpRequest', 'WebSocket', 'Java', 'readFully'];
        records[0].value = names.filter(name => eval(`typeof ${name}`) !== 'undefined');
        output.write(records[0]);";
    assert_eq!(evaluate("javascript", json!({"script": script}), json!({})), json!([]));

    let bench = fed([json!({})]);
    let beside = uploads(&bench, "javascript").with_file_name("beside.js");
    std::fs::write(&beside, "1").unwrap();
    for name in ["../beside.js", beside.to_str().unwrap()] {
        let ran = bench.try_run(&evaluating("javascript", json!({"script": format!("load('{name}')")})));
        assert_has(&ran.failure().message, "which this engine lacks");
    }
}

#[test]
fn it_takes_in_uploaded_files() {
    let bench = fed([json!(20)]);
    std::fs::write(uploads(&bench, "javascript").join("twice.js"), "module.exports = n => 2 * n;").unwrap();
    std::fs::write(uploads(&bench, "javascript").join("old.js"), "function next(n) { return n + 1; }").unwrap();
    let script = "records[0].value = next(require('./twice')(records[0].value)); output.write(records[0]);";
    bench.run(&evaluating("javascript", json!({"init_script": "load('old.js')", "script": script})));
    assert_eq!(bench.sink.values(), [json!(41)]);

    let (_, message) = failure_of("javascript", json!({"script": "\nrequire('absent')", "mode": "record"}));
    assert_has(&message, "needs the file absent at line 2");
}

#[test]
fn a_template_is_javascripts_own_unless_expressions_are_asked_for() {
    let script = "records[0].value = `${1 + 1}` + '${1 + 1}'; output.write(records[0]);";
    assert_eq!(evaluate("javascript", json!({"script": script}), json!({})), "2${1 + 1}");
    assert_eq!(evaluate("javascript", json!({"script": script, "expands_expressions": true}), json!({})), "22");
}

#[test]
fn promises_settle_before_the_batch_ends() {
    let script = "(async () => { records[0].value = await 7; output.write(records[0]); })();";
    assert_eq!(evaluate("javascript", json!({"script": script}), json!({})), 7);
}

#[test]
fn a_script_for_nashorn_has_javas_methods_and_for_each() {
    let script = r#"
        var records = sdc.records, seen = [];
        for each (var record in records) {
          var v = record.value;
          for each (item in v.get('list'.concat(''))) seen.push(item);
          for each (var inner in v.map) for each (var deep in [inner]) seen.push(deep);
          for (var name in v.map) seen.push(name);
          v.list.add(v.list.size());
          v.put('facts', [v.containsKey('text'), v.absent === null, v.map.keySet(), v.text.replaceAll('\\s+', '_'),
            v.text.contains('a'), v.text.equalsIgnoreCase('A  B'), 'for each (x in y)', /["']/.test('"'), seen]);
          v.remove('map');
          output.write(record);
        }"#;
    let got = evaluate(
        "javascript",
        json!({"script": script, "nashorn": true}),
        json!({"list": [7], "map": {"k": 8}, "text": "a  b"}),
    );
    let facts = json!([true, true, ["k"], "a_b", true, true, "for each (x in y)", true, [7, 8, "k"]]);
    assert_eq!(got, json!({"list": [7, 1], "text": "a  b", "facts": facts}));
}
