//! Reading an SFTP server's files. The tests put them straight into the user's home.

use std::fs::{self, File, Permissions};
use std::ops::Range;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use millrace_model::Stage;
use millrace_stage::{Context, Entry, Json, Registry, Upload, json};
use millrace_trials::{Link, OriginRig, free_port, origin_trials, pipeline, service, stage};

use crate::{bench, blamed, error_codes, events, example, gzip, ids, into_sink, lines, merged, stages, with_events};

pub struct Site {
    name: String,
    link: Link,
}

fn of_server(name: &str) -> PathBuf {
    Path::new(&service("sftp_folder")).join(name)
}

fn read(name: &str) -> String {
    fs::read_to_string(of_server(name)).unwrap().trim().to_owned()
}

impl Site {
    pub fn new() -> Self {
        let site = Self { name: uuid::Uuid::new_v4().to_string(), link: Link::to(service("sftp").parse().unwrap()) };
        site.make_folder(&site.path(""));
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        of_server("home").join(&self.name).join(name)
    }

    /// The server's user may not be the test's.
    fn make_folder(&self, path: &Path) {
        fs::create_dir_all(path).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
    }

    pub fn login(&self) -> Json {
        let url = format!("sftp://127.0.0.1:{}/{}", self.link.port(), self.name);
        json!({"url": url, "user": "trial", "password": read("password"), "host_keys": read("host_ed25519.pub")})
    }

    fn reader(&self, more: Json) -> Stage {
        let base = merged(self.login(), json!({"format": "json", "poll_seconds": 1}));
        stage("sftp_origin", merged(base.into(), more).into())
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        self.put_as_of(name, content, SystemTime::now());
    }

    fn put_as_of(&self, name: &str, content: impl AsRef<[u8]>, time: SystemTime) {
        let (draft, path) = (of_server("home").join(format!("{}.draft", self.name)), self.path(name));
        fs::write(&draft, content).unwrap();
        File::open(&draft).unwrap().set_modified(time).unwrap();
        fs::set_permissions(&draft, Permissions::from_mode(0o644)).unwrap();
        self.make_folder(path.parent().unwrap());
        fs::rename(draft, path).unwrap();
    }
}

impl OriginRig for Site {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn origin(&self) -> Stage {
        self.reader(json!({"after_reading": "delete"}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        self.put(&format!("{}.json", ids.start), lines(ids, text));
    }

    fn supply_bad(&self) {
        self.put("bad.json", "{nonsense\n");
    }
}

origin_trials!(trials, Site::new());

fn at(seconds: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + seconds)
}

#[test]
fn the_example_gives_its_output() {
    let (site, bench, (settings, input, output)) = (Site::new(), bench(), example("sftp_origin"));
    site.put("incoming/stock.csv", input);
    let reading = into_sink(stage("sftp_origin", merged(settings, site.login()).into()));
    assert_eq!(bench.preview(&reading).stages["sftp_origin"].outputs[0].len(), 1);
    assert!(site.path("incoming/stock.csv").exists());
    bench.run(&reading);
    assert_eq!(bench.sink.values(), [output.parse::<Json>().unwrap()]);
    assert!(!site.path("incoming/stock.csv").exists());
}

#[test]
fn files_come_oldest_first_by_pattern_with_their_attributes() {
    let site = Site::new();
    for (id, name) in (0..).zip(["z.json", "sub/b.json", "a.json", "a.txt"]) {
        site.put_as_of(name, lines(id..id + 1, ""), at(id as u64));
    }
    let absolute = format!("sftp://127.0.0.1:{}{}", site.link.port(), site.path("sub").display());
    for (settings, expected) in [
        (json!({"pattern": "*.json"}), vec![0, 2]),
        (json!({"pattern": "*.json", "subfolders": true}), vec![0, 1, 2]),
        (json!({"pattern": "a\\..{3}", "pattern_syntax": "regex"}), vec![3]),
        (json!({"order": "lexicographical"}), vec![2, 3, 0]),
        (json!({"first_file": "a.json"}), vec![2, 3]),
        (json!({"url": absolute, "from_home": false}), vec![1]),
    ] {
        let bench = bench();
        bench.run(&into_sink(site.reader(settings.clone())));
        assert_eq!(ids(&bench), expected, "{settings}");
    }
    let record = bench().preview(&into_sink(site.reader(json!({"folder": "sub"})))).stages[0].outputs[0][0].clone();
    let expected = json!({
        "remoteUri": site.login()["url"], "file": format!("/{}/sub/b.json", site.name), "filename": "b.json",
        "mtime": "1000000001000", "offset": "0",
    });
    assert_eq!(json!(record.attributes), expected);
}

#[test]
fn a_late_file_is_read_within_the_look_back_and_one_from_the_future_hides_none() {
    let (site, bench) = (Site::new(), bench());
    let files =
        [("m", 100), ("n", 200), ("tied", 200), ("late", 150), ("too late", 50), ("future", 999_999), ("o", 201)];
    for (id, (name, time)) in (0..).zip(files) {
        site.put_as_of(name, lines(id..id + 1, ""), at(time));
        bench.run(&into_sink(site.reader(json!({"look_back_seconds": 60}))));
    }
    assert_eq!(ids(&bench), [0, 1, 2, 3, 5, 6]);
}

#[test]
fn a_young_file_waits() {
    let (site, bench) = (Site::new(), bench());
    site.put_as_of("old", lines(0..1, ""), at(0));
    site.put("young", lines(1..2, ""));
    let mut running = bench.start(&into_sink(site.reader(json!({"min_age_millis": 3_600_000}))));
    running.until("a record", |now| now.counts.records.input > 0);
    running.stop();
    assert_eq!(ids(&bench), [0]);
}

#[test]
fn files_are_archived_once_without_replacing_others_and_unreadable_ones_are_set_apart() {
    let (site, bench) = (Site::new(), bench());
    let settings = json!({
        "subfolders": true, "after_reading": "archive", "archive_folder": format!("{}/done", site.name),
        "error_folder": site.path("errors"),
    });
    let reading = into_sink(with_events(site.reader(settings)));
    site.put_as_of("sub/a.gz", gzip(&lines(0..2, "")), at(0));
    site.put_as_of("closed", "{}", at(1));
    fs::set_permissions(site.path("closed"), Permissions::from_mode(0o000)).unwrap();
    bench.run(&reading);
    site.put_as_of("sub/a.gz", gzip(&lines(2..3, "")), at(2));
    bench.run(&reading);
    assert_eq!((ids(&bench), error_codes(&bench)), (vec![0, 1, 2], vec!["REMOTE_DOWNLOAD_02".to_owned()]));
    assert!(["done/sub/a.gz", "done/sub/a.gz.1", "errors/closed"].iter().all(|name| site.path(name).exists()));
    let finished = json!({"filepath": format!("/{}/sub/a.gz", site.name), "record-count": 2, "error-count": 0});
    assert_eq!(events(&bench)[1], ("finished-file".to_owned(), finished));
}

#[test]
fn a_whole_file_of_many_blocks_arrives_as_it_is() {
    let (site, bench) = (Site::new(), bench());
    let content = Vec::from_iter((0..=250).cycle().take(5 << 20));
    site.put("large.gz", &content);
    site.put("empty", "");
    let copying = stage("local_fs", json!({"directory": "out", "format": "whole_file"}));
    bench.run(&pipeline([site.reader(json!({"format": "whole_file"})), copying]));
    assert!(fs::read(bench.path().join("out/large.gz")).unwrap() == content);
    assert_eq!(fs::read(bench.path().join("out/empty")).unwrap(), b"");
}

#[test]
fn a_host_is_accepted_by_any_of_its_keys_and_by_nothing_else() {
    let (site, folder) = (Site::new(), tempfile::tempdir().unwrap());
    let test = |more| {
        let entry = Registry::new(stages()).connection("sftp").unwrap().clone();
        (entry.test)(&merged(site.login(), more), &Context::default())
    };
    let known_hosts = |lines: &[String]| {
        fs::write(folder.path().join("known"), lines.join("\n")).unwrap();
        json!({"host_keys": "", "known_hosts": folder.path().join("known")})
    };
    let unknown = test(json!({"host_keys": ""})).unwrap_err();
    let fingerprint =
        unknown.message.split(' ').find(|word| word.starts_with("SHA256:")).unwrap().trim_end_matches('.');
    let listed = |host: &str| format!("{host} {}", read("host_rsa.pub"));
    let ours = listed(&format!("[127.0.0.1]:{}", site.link.port()));
    for accepted in [
        json!({"host_keys": fingerprint}),
        json!({"host_keys": read("host_ecdsa.pub")}),
        json!({"host_keys": "", "check_host_key": false}),
        known_hosts(&["nonsense".to_owned(), ours.clone()]),
    ] {
        assert!(test(accepted).unwrap().starts_with("SFTP, from OpenSSH"));
    }
    assert_eq!(unknown.field, "host_keys");
    assert_eq!(test(json!({"host_keys": read("user.pub")})).unwrap_err().field, "host_keys");
    assert_eq!(test(known_hosts(&[listed("files.example.com")])).unwrap_err().field, "known_hosts");
    assert_eq!(test(known_hosts(&[format!("@revoked {ours}"), ours])).unwrap_err().field, "known_hosts");
}

#[test]
fn keys_log_in_however_they_are_given_and_validation_blames_the_right_setting() {
    let site = Site::new();
    for login in [
        json!({"authentication": "key", "private_key": read("user").replace('\n', " ")}),
        json!({"authentication": "key", "private_key": read("locked"), "passphrase": "open sesame"}),
        json!({"authentication": "key_file", "key_file": of_server("user")}),
    ] {
        assert_eq!(bench().validate_explicitly(&into_sink(site.reader(login))).issues, []);
    }
    for (wrong, field) in [
        (json!({"password": "t0p/s3cret"}), "password"),
        (json!({"authentication": "key", "private_key": read("locked"), "passphrase": "s3cret"}), "private_key"),
        (json!({"authentication": "key", "private_key": read("host_rsa")}), "private_key"),
        (json!({"authentication": "key_file", "key_file": "missing"}), "key_file"),
        (json!({"url": format!("sftp://127.0.0.1:{}", free_port())}), "url"),
        (json!({"url": "sftp://trial:s3cret@127.0.0.1:1"}), "url"),
        (json!({"folder": "missing"}), "folder"),
        (json!({"pattern": "a/b"}), "pattern"),
        (json!({"after_reading": "archive", "archive_folder": site.path("")}), "archive_folder"),
    ] {
        let (found, message) = blamed(&into_sink(site.reader(wrong)));
        assert!(found == field && !message.contains("s3cret"), "{field}, and not {found}: {message}");
    }
}

#[test]
fn each_listed_file_can_be_read_whatever_its_name() {
    let (site, registry) = (Site::new(), Registry::new(stages()));
    let (entry, login) = (registry.connection("sftp").unwrap(), merged(site.login(), Json::Null));
    site.put("[a]*${b}.json", lines(0..1, ""));
    site.put("sub/c.json", "");
    let items = (entry.contents)(&login, 10, &Context::default()).unwrap();
    assert_eq!(items, [["[a]*${b}.json"]]);
    let mut reader = (entry.reader)(&items[0]);
    reader.settings.extend(login);
    assert_eq!(bench().preview(&into_sink(reader)).stages["file"].outputs[0][0].value["id"], 0);
}

#[test]
fn an_offset_of_data_collector_names_the_last_file() {
    let theirs = json!({"version": 2, "offsets": {Upload::POLL_KEY: "/sub/a.csv::7000::-1"}});
    let offset = (stages().remove(2).accept_offset)(&Default::default(), Upload::read(&theirs).unwrap()).unwrap();
    assert_eq!(offset["after"], json!({"modified": 7000, "name": "sub/a.csv"}));
}
