//! Data Collector's script stages, as they are imported.

use millrace_model::Pipeline;
use millrace_stage::{Json, json};
use millrace_trials::{Bench, pipeline, stage};

use crate::{bench, fed};

const JYTHON: &str = "processor_jython_JythonDProcessor";
const JAVASCRIPT: &str = "processor_javascript_JavaScriptDProcessor";
const GROOVY: &str = "processor_groovy_GroovyDProcessor";
const JYTHON_ORIGIN: &str = "origin_jython_JythonDSource";
const SHELL: &str = "executor_shell_ShellDExecutor";

/// The imported stage, between the feed and the sink as far as it has use for them.
fn imported(bench: &Bench, name: &str, version: u32, configuration: Json) -> Pipeline {
    let configuration: Vec<_> =
        configuration.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value})).collect();
    let instance = json!({
        "instanceName": "it", "stageName": format!("com_streamsets_pipeline_stage_{name}"),
        "stageVersion": version.to_string(), "configuration": configuration, "uiInfo": {},
    });
    let export = json!({"pipelineConfig": {"title": "Scripts", "configuration": [], "stages": [instance]}});
    let it = bench.import(export.to_string().as_bytes()).stages.remove(0);
    let (feed, sink) = (stage("feed", Json::Null), stage("sink", Json::Null));
    match name.split('_').next() {
        Some("origin") => pipeline([it, sink]),
        Some("processor") => pipeline([feed, it, sink]),
        _ => pipeline([feed, it]),
    }
}

/// What validation finds unsupported, with no interpreter started.
fn unsupported(name: &str, configuration: Json) -> Vec<String> {
    let bench = bench();
    let verdict = bench.runtime.validate(&bench.launch(&imported(&bench, name, 3, configuration)));
    assert_eq!(verdict.issues, []);
    verdict.unsupported.into_iter().map(|issue| issue.message).collect()
}

#[test]
fn a_jython_evaluator_runs_as_python_2_with_its_expressions_evaluated() {
    let bench = fed([json!({"n": 7})]);
    let configuration = json!({
        "processingMode": "RECORD",
        "initScript": "state['by'] = ${DIVISOR}",
        "script": "print 'hi'\nrecords[0].value = [records[0].value['n'] / state['by'], sdc.userParams['db_password'],
            sdc.pipelineParameters()['API_TOKEN']]\noutput.write(records[0])",
        "userParams": [
            {"key": "db_password", "value": "${DIVISOR}x"}, {"key": "plain", "value": "1"}, {"key": "", "value": ""},
        ],
    });
    let mut pipeline = imported(&bench, JYTHON, 4, configuration);
    let settings = json!(pipeline.stages[1].settings);
    assert_eq!((&settings["python_2"], &settings["mode"]), (&json!(true), &json!("record")));
    assert_eq!(settings["parameters"], json!([{"name": "plain", "value": "1"}]));
    pipeline.parameters.extend([("DIVISOR", "2"), ("API_TOKEN", "t")].map(|(name, it)| (name.into(), it.into())));
    bench.run(&pipeline);
    assert_eq!(bench.sink.values(), [json!([3, "2x", "t"])]);
}

#[test]
fn the_first_versions_names_are_upgraded() {
    for name in [JYTHON, JAVASCRIPT] {
        let bench = fed([json!(1)]);
        let counts = bench
            .run(&imported(&bench, name, 1, json!({"script": "out.write(records[0]); err.write(records[0], 'x')"})))
            .counts;
        assert_eq!((counts.records.output, counts.records.error), (1, 1));
    }
}

#[test]
fn an_origin_gets_its_batch_size_and_parameters() {
    let bench = bench();
    let script = "
b = sdc.createBatch(); r = sdc.createRecord('r')
r.value = [sdc.batchSize / 2, sdc.numThreads, sdc.userParams.get('k')]; b.add(r); b.process('', '1')";
    let configuration = json!({
        "scriptConf.batchSize": 5, "scriptConf.numThreads": 3, "scriptConf.params": [{"key": "k", "value": "v"}],
        "script": script,
    });
    bench.run(&imported(&bench, JYTHON_ORIGIN, 1, configuration));
    assert_eq!(bench.sink.values(), [json!([2, 3, "v"])]);
}

#[test]
fn a_shell_executor_gets_its_variables_and_its_time_limit() {
    let bench = fed([json!({"token": "a"})]);
    let variables = json!([{"key": "TOKEN", "value": "${record:value('/token')}"}, {"key": "PASSWORD", "value": "b"}]);
    let configuration = json!({
        "config.script": "echo $TOKEN$PASSWORD > out", "config.timeout": "20000",
        "config.environmentVariables": variables,
    });
    let pipeline = imported(&bench, SHELL, 1, configuration);
    let settings = json!(pipeline.stages[1].settings);
    assert_eq!(
        (&settings["time_limit_ms"], &settings["secret_parameters"][0]["name"]),
        (&json!(20_000), &json!("PASSWORD"))
    );
    bench.run(&pipeline);
    assert_eq!(std::fs::read_to_string(bench.path().join("out")).unwrap(), "ab\n");
}

#[test]
fn a_groovy_script_that_imports_from_a_jar_is_warned_of() {
    let warnings = |script: &str| {
        let bench = bench();
        bench.runtime.validate(&bench.launch(&imported(&bench, GROOVY, 3, json!({"script": script})))).warnings.len()
    };
    assert_eq!(warnings("import groovy.json.JsonSlurper; import static java.lang.Math.abs // import org.acme.A"), 0);
    assert_eq!(warnings("import org.acme.Chain"), 1);
}

#[test]
fn a_script_that_needs_java_or_data_collector_is_unsupported() {
    let cases: [(&str, &str, &[&str]); 4] = [
        (
            JYTHON,
            "A Jython script that imports Java classes",
            &[
                "from java.util import Date",
                "from io.acme.client import Thing",
                "import os, javax.crypto as c",
                "try: from com.streamsets.pipeline.api import Field\nfinally: pass",
                "x = '#'; import \\\n org.json",
            ],
        ),
        (
            JAVASCRIPT,
            "A JavaScript that uses Java classes",
            &[
                "var D = Java.type('java.util.Date');",
                "x = /'/; java.lang.Thread.sleep(1);",
                "new com.acme.Thing()",
                "importPackage(x)",
            ],
        ),
        (JAVASCRIPT, "A JavaScript that reads a whole file", &["records[0].value['fileRef'].getInputStream()"]),
        (
            GROOVY,
            "A Groovy script that uses Data Collector's own classes",
            &["import com.streamsets.pipeline.api.Field"],
        ),
    ];
    for (name, feature, scripts) in cases {
        for script in scripts {
            assert_eq!(unsupported(name, json!({"initScript": script})), [feature], "{script}");
        }
    }
}

#[test]
fn a_mention_of_java_is_not_a_use() {
    let cases = [
        (JYTHON, "# import java.util\n'''\nimport java.io\n'''\nimport commands, io, javalang\nfrom x import org"),
        (
            JAVASCRIPT,
            "/* Java.type('a') */ var org = {java: 'java.util é'}; org.name = org.java.length; // java.io.File",
        ),
        (GROOVY, "// import com.streamsets.Field\nimport java.util.Date\nx = \"\"\"\ncom.streamsets.x\"\"\""),
    ];
    for (name, script) in cases {
        assert_eq!(unsupported(name, json!({"script": script})), [""; 0], "{script}");
    }
}

#[test]
fn settings_that_cannot_be_honoured_are_unsupported() {
    let variables = json!([{"key": "${record:value('/name')}", "value": "1"}]);
    for (name, configuration, feature) in [
        (GROOVY, json!({"scriptRecordType": "SDC_RECORDS"}), "Data Collector's Java objects"),
        (JYTHON_ORIGIN, json!({"script": "pass", "scriptConf.scriptRecordType": "SDC_RECORDS"}), "Java objects"),
        (JYTHON_ORIGIN, json!({"script": "batch.getSourceResponseRecords()"}), "the pipeline's responses"),
        (SHELL, json!({"config.script": "true", "config.environmentVariables": variables}), "name comes from a record"),
    ] {
        let bench = bench();
        let verdict = bench.runtime.validate(&bench.launch(&imported(&bench, name, 3, configuration)));
        crate::assert_has(&verdict.unsupported[0].message, feature);
    }
}
