//! Logging in to S3, and finding the setting that is at fault.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use millrace_stage::{Context, Json, Registry, json};
use millrace_trials::{free_port, pipeline, records, service, stage};

use crate::bucket::Bucket;
use crate::{bench, blamed, ids, into_sink, lines, merged, stages};

#[test]
fn a_connection_is_tested_and_its_buckets_can_be_read() {
    let (bucket, registry, context) = (Bucket::new(), Registry::new(stages()), Context::default());
    let (entry, login) = (registry.connection("s3").unwrap(), merged(bucket.login(), Json::Null));
    bucket.put("a.txt", "hello\n");
    assert!((entry.test)(&login, &context).unwrap().starts_with("S3, with "));
    let wrong = merged(bucket.login(), json!({"secret_access_key": "wrong"}));
    assert_eq!((entry.test)(&wrong, &context).unwrap_err().field, "secret_access_key");
    let item = vec![bucket.name.clone()];
    assert!((entry.contents)(&login, 5000, &context).unwrap().contains(&item));
    let mut reader = (entry.reader)(&item);
    reader.settings.extend(login);
    assert_eq!(bench().preview(&into_sink(reader)).stages["bucket"].outputs[0][0].value, json!({"text": "hello"}));
}

#[test]
fn validation_blames_the_right_setting_and_quotes_no_secret() {
    let bucket = Bucket::new();
    for (wrong, field) in [
        (json!({"access_key_id": "nobody"}), "access_key_id"),
        (json!({"secret_access_key": "t0p/s3cret"}), "secret_access_key"),
        (json!({"endpoint": format!("http://127.0.0.1:{}", free_port())}), "endpoint"),
        (json!({"endpoint": "ftp://127.0.0.1"}), "endpoint"),
        (json!({"region": "a.b/c"}), "region"),
        (json!({"bucket": "no-such-bucket"}), "bucket"),
        (json!({"bucket": "a@b"}), "bucket"),
        (json!({"folder": "a/../b"}), "folder"),
    ] {
        let writing = pipeline([stage("feed", Json::Null), bucket.destination(wrong.clone())]);
        for (found, message) in [blamed(&into_sink(bucket.origin(wrong.clone()))), blamed(&writing)] {
            assert!(found == field && !message.contains("s3cret"), "{wrong}: {found}: {message}");
        }
    }
    for (wrong, field) in [
        (json!({"credentials": "anonymous"}), "bucket"),
        (json!({"after_reading": "move", "archive_bucket": "no-such-bucket"}), "archive_bucket"),
        (json!({"after_error": "move", "folder": "errors"}), "error_folder"),
        (json!({"use_customer_key": true, "customer_key": "c2hvcnQ="}), "customer_key"),
    ] {
        assert_eq!(blamed(&into_sink(bucket.origin(wrong))).0, field);
    }
}

/// MinIO takes any region, so a server of the test's own answers as Amazon does.
#[test]
fn a_request_is_signed_anew_for_the_region_that_its_bucket_turns_out_to_be_in() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        ["301 Moved\r\nx-amz-bucket-region: eu-north-1", "200 OK"].map(|status| {
            let mut socket = listener.accept().unwrap().0;
            let head = BufReader::new(&socket).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let head: String = head.collect();
            let page = "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>";
            write!(socket, "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{page}").unwrap();
            head
        })
    });
    let settings = json!({"endpoint": endpoint, "access_key_id": "a", "secret_access_key": "b", "bucket": "far"});
    assert_eq!(bench().validate_explicitly(&into_sink(stage("s3_origin", settings))).issues, []);
    let [first, second] = server.join().unwrap();
    assert!(first.contains("/us-east-1/s3/") && second.contains("/eu-north-1/s3/"));
}

#[test]
fn a_role_is_assumed_and_a_public_bucket_needs_no_keys() {
    let bucket = Bucket::new();
    bucket.put("a.json", lines(0..1, ""));
    let read = |login| {
        let bench = bench();
        bench.run(&into_sink(bucket.origin(login)));
        assert_eq!(ids(&bench), [0]);
    };
    let role = json!({"role_arn": "arn:aws:iam::123456789012:role/reader"});
    read(role.clone());
    assert_eq!(blamed(&into_sink(bucket.origin(merged(role, json!({"secret_access_key": "x"})).into()))).0, "role_arn");

    let resources = ["", "/*"].map(|within| format!("arn:aws:s3:::{}{within}", bucket.name));
    let open = json!({
        "Effect": "Allow", "Principal": "*", "Action": ["s3:ListBucket", "s3:GetObject"], "Resource": resources,
    });
    bucket.call("PUT", "", "?policy=", &[], json!({"Version": "2012-10-17", "Statement": [open]}).to_string().into());
    read(json!({"credentials": "anonymous"}));
}

#[test]
fn objects_under_a_customers_key_are_written_read_and_archived_over_tls() {
    let place = service("minio_tls");
    let (port, authority) = place.split_once(' ').unwrap();
    let login = json!({
        "endpoint": format!("127.0.0.1:{port}"), "access_key_id": "test", "secret_access_key": "testtest", "retries": 0,
        "bucket": "secure", "folder": uuid::Uuid::new_v4().to_string(), "format": "json",
    });
    let with = |base: &Json, more| Json::from(merged(base.clone(), more));
    assert_eq!(blamed(&into_sink(stage("s3_origin", login.clone()))).0, "endpoint");
    let login = with(&login, json!({"ca_certificate": std::fs::read_to_string(authority).unwrap()}));
    let (writing, key) = (bench(), "BBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBBA=");
    writing.feed.add(records(&lines(0..90, &"x".repeat(100_000))));
    let destination = stage("s3_destination", with(&login, json!({"encryption": "customer", "customer_key": key})));
    writing.run(&pipeline([stage("feed", Json::Null), destination]));

    let mut keyless = into_sink(stage("s3_origin", login.clone()));
    keyless.settings.insert("retry_attempts".into(), 0.into());
    assert_eq!(bench().try_run(&keyless).failure().code, "S3_SPOOLDIR_25");
    let login = with(&login, json!({"use_customer_key": true, "customer_key": key}));
    let archive = format!("old/{}", login["folder"].as_str().unwrap());
    for more in [json!({"after_reading": "move", "archive_folder": archive}), json!({"folder": archive})] {
        let reading = bench();
        reading.run(&into_sink(stage("s3_origin", with(&login, more))));
        assert_eq!(ids(&reading), Vec::from_iter(0..90));
    }
}
