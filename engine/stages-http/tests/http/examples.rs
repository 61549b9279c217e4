//! The examples in the reference do what they show.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};

use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Context, Entry, Example, Json, Logic, Output, json};
use millrace_trials::definitions::lone_stage;
use millrace_trials::{free_port, pipeline, records, stage};

use crate::site::{Site, local, send};
use crate::{around, bench};

#[test]
fn each_example_gives_the_output_that_it_shows() {
    for entry in millrace_stages_http::stages() {
        entry.examples.iter().for_each(|example| try_out(&entry, example));
    }
}

fn values(records: &[Record]) -> Vec<Json> {
    records.iter().map(|record| record.to_preview().value).collect()
}

fn try_out(entry: &Entry, &Example { title, settings, input, outputs }: &Example) {
    let (bench, port, stage_type) = (bench(), free_port(), entry.about.stage_type);
    let site = Site::new(move |seen| match seen.target.strip_prefix("/v1/customers/") {
        Some(id) => json!({"name": format!("Customer {id}")}).to_string(),
        None => input.to_owned(),
    });
    let settings = settings.replace("8000", &port.to_string()).replace("9999", &port.to_string());
    let tested: Stage =
        lone_stage(stage_type, &settings.replace("https://api.example.com", &site.url())).stages.remove(0);
    let start = |pipeline| {
        let mut running = bench.start(&pipeline);
        running.until_started();
        running
    };
    bench.feed.add(records(input));
    match stage_type {
        "http_client" | "http_processor" => _ = bench.run(&around(tested)),
        "http_destination" => {
            bench.run(&around(tested));
            return assert_eq!([site.seen()[0].text()], outputs, "{title}");
        }
        "http_server" | "rest_service" => {
            let _running = start(around(tested));
            assert_eq!(send("POST", &local(port), &[], input).status, 200);
        }
        "tcp_server" => {
            let _running = start(around(tested));
            let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
            stream.write_all(input.as_bytes()).and_then(|()| stream.shutdown(Shutdown::Write)).unwrap();
            stream.read_to_end(&mut Vec::new()).unwrap();
        }
        "send_response" => {
            let _running = start(pipeline([stage("rest_service", json!({"port": port})), tested]));
            return assert_eq!([send("POST", &local(port), &[], input).text], outputs, "{title}");
        }
        _ => {
            let Ok(Logic::Processor(router)) = (entry.build)(&tested.settings, &Context::default()) else {
                panic!("{title}")
            };
            let (mut record, mut output) = (records(input).remove(0), Output::new(outputs.len()));
            record.header.set_attribute("method", "POST");
            record.header.set_attribute("path", "/orders");
            router.process(record, &mut output);
            let shown: Vec<_> = outputs.iter().map(|lane| values(&records(lane))).collect();
            return assert_eq!(output.lanes.iter().map(|lane| values(lane)).collect::<Vec<_>>(), shown, "{title}");
        }
    }
    assert_eq!(bench.sink.values(), values(&records(outputs[0])), "{title}");
}
