//! The examples in the reference, and the scripts that new stages start with, do what they show.

use millrace_stage::{Json, Role, json};
use millrace_trials::definitions::lone_stage;
use millrace_trials::{pipeline, records, stage};

use crate::{bench, errors, evaluate, producing};

#[test]
fn each_example_gives_the_output_that_it_shows() {
    for entry in millrace_stages_script::stages() {
        crate::take_turns(entry.about.stage_type);
        for example in entry.examples {
            let (bench, it) = (bench(), lone_stage(entry.about.stage_type, example.settings).stages.remove(0));
            let (feed, sink) = (stage("feed", Json::Null), stage("sink", Json::Null));
            bench.feed.add(records(example.input));
            bench.run(&match entry.about.role {
                Role::Origin => pipeline([it, sink]),
                Role::Processor => pipeline([feed, it, sink]),
                _ => pipeline([feed, it]),
            });
            assert_eq!(errors(&bench), [], "{}", example.title);
            if entry.about.role == Role::Executor {
                assert_eq!(std::fs::read_to_string(bench.path().join("closed.txt")).unwrap(), example.outputs[0]);
            } else {
                let shown: Vec<_> =
                    records(example.outputs[0]).iter().map(|record| record.to_preview().value).collect();
                assert_eq!(bench.sink.values(), shown, "{}", example.title);
            }
        }
    }
}

#[test]
fn a_new_stage_runs_as_it_is() {
    for language in ["javascript", "python", "groovy"] {
        if language != "groovy" {
            assert_eq!(evaluate(language, json!({}), json!({"a": 1})), json!({"a": 1}));
        }
        let bench = bench();
        let mut running = bench.start(&producing(language, json!({})));
        running.until("two records", |now| now.counts.records.input >= 2);
        running.stop();
        assert_eq!(bench.sink.values()[..2], [json!({"number": 1}), json!({"number": 2})], "{language}");
    }
}
