//! The verbs for jobs, templates and engines.

use serde_json::{Value, json};

use crate::{Desk, wait_until};

/// Its name is in the parameter `WHO`, which has a record written to `out/WHO`.
const GREETING: &str = "
format: 1
name: Greet
parameters: {WHO: nobody, WORD: hello, API_TOKEN: ''}
stages:
  - {id: in, type: dev_raw_data, settings: {data: '{}'}}
  - {id: set, type: expression_evaluator, inputs: [in], settings: {fields: [{field: /say, expression: '${WORD} ${API_TOKEN}'}]}}
  - {id: out, type: local_fs, inputs: [set], settings: {directory: 'out/${WHO}'}}
";

impl Desk {
    /// Runs a command whose arguments have no spaces, and gives its JSON.
    fn ask(&self, line: &str) -> Value {
        self.json(&line.split(' ').collect::<Vec<_>>())
    }

    fn id_from(&self, line: &str) -> String {
        self.ask(line)["id"].as_str().unwrap().to_owned()
    }

    /// Asserts the exit code, and that the command printed this somewhere.
    #[track_caller]
    fn says(&self, line: &str, code: i32, part: &str) {
        let answer = self.run(&line.split(' ').collect::<Vec<_>>());
        let printed = answer.out + &answer.err;
        assert!(answer.code == code && printed.contains(part), "`{line}` gave {}: {printed}", answer.code);
    }

    fn publish_file(&self, file: &str) -> String {
        let id = self.ask(&format!("pipeline import {file}"))[0]["id"].as_str().unwrap().to_owned();
        self.ask(&format!("pipeline publish {id} -m First"));
        id
    }
}

fn each(list: &Value, member: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[member].clone()).collect()
}

#[test]
fn jobs_and_engines_are_operated() {
    let desk = Desk::new();
    desk.copying(20, 0);
    let _hub = desk.hub();
    let _engine = desk.engine(&desk.engine_token());
    let create = format!("job create --pipeline {}", desk.publish_file("copy.yaml"));
    let job =
        desk.id_from(&format!("{create} --name A --failover --label east --tag a/b --priority -2 --max-failovers 3"));
    let status = desk.ask(&format!("job status {job}"));
    let settings = ["failover", "labels", "tags", "priority", "max_failovers"].map(|name| status[name].clone());
    assert_eq!(json!(settings), json!(["never_twice", ["east"], ["a/b"], -2, 3]));
    let edited = desk.ask(&format!("job edit {job} --stay-up --max-failovers none --tag="));
    let settings = ["failover", "labels", "tags", "max_failovers"].map(|name| edited[name].clone());
    assert_eq!(json!(settings), json!(["stay_up", ["east"], [], null]));

    desk.says(&format!("job start {job} --wait --timeout 0"), 1, "gave up waiting");
    assert_eq!(desk.ask("job queue")[0]["job"]["id"], job);
    wait_until("the engine is online", || desk.ask("engines list")[0]["presence"] == "online");
    assert_eq!(desk.ask("engines drain one --wait")["settings"]["draining"], true);
    desk.ask("engines labels one east");
    desk.says("engines limits one --max-jobs 2", 0, "0 of 2");
    desk.says("job queue", 0, &job);
    desk.says("engines resume two", 1, "no engine has the id or name `two`");
    desk.ask("engines resume one");
    assert_eq!(desk.ask(&format!("job start {job} --wait --timeout 60"))["engines"], json!(["one"]));
    assert_eq!(desk.ask("job list --engine one")[0]["id"], job);
    desk.says("job bulk stop --engine two", 1, "no engine has the id or name `two`");
    desk.says("job bulk stop --pipeline Cpoy", 1, "no pipeline");
    desk.says("engines limits one --max-cpu 0", 1, "max_cpu_percent: This must be from 1 to 100");
    desk.says("engines remove one", 1, "running jobs");
    desk.says("engines balance one", 0, "No job needs to move.");
    for verb in ["synchronize", "balance", "upgrade"] {
        desk.says(&format!("job {verb} {job}"), 0, "ACTIVE on one");
    }
    wait_until("all is read", || desk.records_read(&job) == 20);
    assert_eq!(desk.ask(&format!("job stop {job} --wait --timeout 60"))["status"], "INACTIVE");
    desk.says(&format!("job runs {job}"), 0, "20 read, 20 to destinations, 0 to error  stopped");

    let offset = desk.ask(&format!("job offsets get {job} --instance 1"));
    desk.write("offset.json", &offset.to_string());
    desk.ask(&format!("job reset-origin {job}"));
    assert_eq!(desk.ask(&format!("job offsets get {job}")), json!([]));
    assert_eq!(desk.ask(&format!("job offsets upload {job} offset.json"))[0]["offset"], offset);
    desk.says(&format!("job offsets upload {job} copy.yaml"), 1, "copy.yaml is not JSON");
    desk.ask(&format!("job start {job} --wait --timeout 60"));
    assert_eq!(desk.ask(&format!("job stop {job} --force --wait --timeout 60"))["records"]["input"], 0);

    let broken = desk.id_from(&format!("{create} --name B --param SOURCE=nowhere --tag old"));
    desk.ask(&format!("job start {broken}"));
    desk.says(&format!("job wait {broken} --timeout 60"), 1, "nowhere");
    assert_eq!(each(&desk.ask("job list --attention --status inactive"), "name"), json!(["B"]));
    assert_eq!(desk.ask(&format!("job acknowledge {broken}"))["problem"], Value::Null);

    for ambiguous in ["job bulk delete", "job bulk delete --search=", "job bulk delete x --all", "job bulk burn --all"]
    {
        desk.says(ambiguous, 2, "error");
    }
    desk.says("job bulk delete --tag old --dry-run", 0, "B     would   Is deleted");
    desk.says("job bulk delete B none", 1, "no job has the id or name `none`");
    desk.says(&format!("job bulk delete {} {broken}", "0".repeat(32)), 1, "the hub refused 1 of 2");
    desk.ask(&format!("job delete {job}"));
    assert_eq!(desk.ask("job list"), json!([]));
    desk.ask("engines remove one");
    assert_eq!(desk.ask("engines list"), json!([]));
}

#[test]
fn a_template_starts_an_instance_for_each_row_and_its_jobs_move_to_another_hub() {
    let desk = Desk::new();
    desk.write("greet.yaml", &GREETING.replace("out/", &format!("{}/", desk.path("out").display())));
    desk.write("rows.csv", "WHO,API_TOKEN\nada,\nbob,own-s3cret\n");
    let _hub = desk.hub();
    let _engine = desk.engine(&desk.engine_token());
    let pipeline = desk.publish_file("greet.yaml");
    let job = desk.id_from(&format!("job create --pipeline {pipeline} --name Greet --param WORD=hi --tag social"));
    let template = desk.id_from(&format!("template create --from-job {job} --static WORD"));
    desk.says(&format!("template edit {template} --param API_TOKEN=all-s3cret"), 0, "dynamic: API_TOKEN=(a secret)");
    desk.says(&format!("template start {template} --param WORD=bye"), 1, "Row 1: WORD is static");

    let started = desk.ask(&format!("template start {template} --rows rows.csv --suffix param:WHO --delete-when-done"));
    assert_eq!(each(&started, "name"), json!(["Greet - ada", "Greet - bob"]));
    let standings = || each(&desk.ask(&format!("template instances {template}")), "standing");
    wait_until("both have finished", || standings() == json!(["deleted", "deleted"]));
    for (who, said) in [("ada", "hi all-s3cret"), ("bob", "hi own-s3cret")] {
        let file = std::fs::read_dir(desk.path(&format!("out/{who}"))).unwrap().next().unwrap().unwrap();
        assert_eq!(std::fs::read_to_string(file.path()).unwrap().trim(), json!({"say": said}).to_string());
    }
    desk.says(&format!("template runs {template} {}", started[0]["id"].as_str().unwrap()), 0, "finished");

    let idle = desk.ask(&format!("template start {template} --no-start --param WHO=eve"))[0]["id"].clone();
    let idle = idle.as_str().unwrap();
    desk.says(&format!("template archive {template}"), 0, "(archived)");
    assert_eq!(
        [desk.ask("template list"), each(&desk.ask("template list --archived"), "attached")],
        [json!([]), json!([1])]
    );
    assert_eq!(desk.ask(&format!("template restore {template}"))["is_archived"], false);
    desk.says(&format!("template delete {template}"), 1, "An instance is attached");
    desk.ask(&format!("job detach {idle}"));
    desk.ask(&format!("template delete {template}"));

    desk.ask(&format!("job edit {idle} --description password=note-s3cret"));
    desk.ask("job export --tag social -o jobs.json");
    let file = std::fs::read_to_string(desk.path("jobs.json")).unwrap();
    assert!(!file.contains("s3cret") && !file.contains("millrace-secret"), "{file}");
    desk.says("job import jobs.json", 0, "The hub has it already, as v1.");

    let other = Desk::new();
    let _other_hub = other.hub();
    other.write("jobs.json", &file);
    other.says("job import jobs.json", 0, "Edit the job to enter API_TOKEN.");
    assert_eq!(
        other.ask("job list --search Greet")[1]["parameters"],
        json!({"WHO": "eve", "WORD": "hi", "API_TOKEN": ""})
    );
    assert_eq!(each(&other.ask("job import jobs.json")["jobs"], "effect"), json!(["unchanged", "unchanged"]));
    desk.says("job import greet.yaml", 1, "The file cannot be imported");
}
