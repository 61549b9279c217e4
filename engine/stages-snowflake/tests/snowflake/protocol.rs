//! The client against a stand-in. OpenSSL checks its signatures and its encryption.

use std::io::Write;
use std::process::Command;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int16Array, Int32Array, Int64Array, RecordBatch, StructArray};
use axum::http::StatusCode;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use jiff::tz::TimeZone;
use millrace_record::Value;
use millrace_stage::{Context, Json, json};
use millrace_stages_snowflake::client::Error;
use millrace_trials::until;

use crate::stand_in::{StandIn, answer, success};

const LOGIN: &str = "/session/v1/login-request";
const QUERY: &str = "/queries/v1/query-request";

/// It runs in a folder that holds `files`.
fn openssl(arguments: &str, files: &[(&str, &[u8])]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, content)| std::fs::write(folder.path().join(name), content).unwrap());
    let output = Command::new("openssl").args(arguments.split(' ')).current_dir(folder.path()).output().unwrap();
    assert!(output.status.success(), "openssl {arguments}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat()
}

#[test]
fn a_key_pair_logs_in_with_a_token_that_its_public_key_verifies() {
    let (server, key) =
        (StandIn::with(|_, _| None), openssl("genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:2048", &[]));
    let settings = |key: &[u8]| {
        let pasted = String::from_utf8_lossy(key).replace('\n', " ");
        json!({"account": "xy123.eu-west-1", "authentication": "key_pair", "private_key": pasted})
    };
    server.open(settings(&key), &Context::default()).unwrap();
    let sent = server.requests(LOGIN)[0].json()["data"].clone();
    assert_eq!((&sent["AUTHENTICATOR"], sent.get("PASSWORD")), (&json!("SNOWFLAKE_JWT"), None));

    let (signed, signature) = sent["TOKEN"].as_str().unwrap().rsplit_once('.').unwrap();
    let signature = URL_SAFE_NO_PAD.decode(signature).unwrap();
    openssl(
        "dgst -sha256 -prverify key -signature sig text",
        &[("key", &key), ("sig", &signature), ("text", signed.as_bytes())],
    );
    let public = openssl("pkey -in key -pubout -outform DER", &[("key", &key)]);
    let fingerprint = STANDARD.encode(openssl("dgst -sha256 -binary public", &[("public", &public)]));
    let claims: Json =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(signed.split_once('.').unwrap().1).unwrap()).unwrap();
    assert_eq!(
        [&claims["sub"], &claims["iss"]],
        [&json!("XY123.LOADER"), &json!(format!("XY123.LOADER.SHA256:{fingerprint}"))]
    );

    let locked = openssl("pkey -in key -aes256 -passout pass:word", &[("key", &key)]);
    let error = server.open(settings(&locked), &Context::default()).err().unwrap().at("");
    assert!(error.field == "private_key" && error.message.contains("passphrase"));
}

#[test]
fn a_refused_login_is_blamed_on_its_secret_and_not_tried_again() {
    let server =
        StandIn::with(|_, _| Some(answer(json!({"success": false, "code": "390100", "message": "Incorrect."}))));
    for (authentication, field, sent, authenticator) in [
        ("password", "password", "PASSWORD", "SNOWFLAKE"),
        ("oauth", "token", "TOKEN", "OAUTH"),
        ("access_token", "token", "TOKEN", "PROGRAMMATIC_ACCESS_TOKEN"),
    ] {
        let settings = json!({"authentication": authentication, field: "guess", "role": "LOADER"});
        assert_eq!(server.open(settings, &Context::default()).err().unwrap().at("").field, field);
        let request = server.requests(LOGIN).pop().unwrap();
        assert_eq!([&request.json()["data"][sent], &request.json()["data"]["AUTHENTICATOR"]], ["guess", authenticator]);
        assert!(request.uri.query().unwrap().contains("roleName=LOADER"));
    }
    assert_eq!(server.requests(LOGIN).len(), 3);
}

#[test]
fn a_long_query_outlasts_a_hiccup_and_its_token_and_runs_once() {
    let server = StandIn::with(|request, earlier| match (request.uri.path(), earlier) {
        (QUERY, 0) => Some((StatusCode::SERVICE_UNAVAILABLE, Vec::new())),
        (QUERY, _) | ("/queries/q1/result", 0) => {
            Some(answer(json!({"success": true, "code": "333334", "data": {"getResultUrl": "/queries/q1/result"}})))
        }
        ("/queries/q1/result", _) if request.header("authorization").contains("first") => {
            Some(answer(json!({"success": false, "code": "390112"})))
        }
        ("/queries/q1/result", _) => {
            Some(success(json!({"rowtype": [{"name": "N", "type": "fixed"}], "rowset": [["7"]]})))
        }
        ("/session/token-request", _) => Some(success(json!({"sessionToken": "second"}))),
        _ => None,
    });
    assert_eq!(server.session().execute("SELECT 7").unwrap().texts(["n"]).unwrap(), [["7"]]);
    let ids: Vec<_> =
        server.requests(QUERY).iter().map(|it| it.uri.query().unwrap().split('&').next().unwrap().to_owned()).collect();
    assert!(ids.len() == 2 && ids[0] == ids[1], "{ids:?}");
    let renewal = server.requests("/session/token-request").remove(0);
    assert_eq!(
        (renewal.header("authorization"), &renewal.json()["oldSessionToken"]),
        ("Snowflake Token=\"master\"", &json!("first"))
    );
}

#[test]
fn a_lost_session_is_replaced_only_for_a_statement_that_can_start_afresh() {
    let server = StandIn::with(|request, earlier| {
        (request.uri.path() == QUERY && earlier < 2).then(|| answer(json!({"success": false, "code": "390114"})))
    });
    let mut session = server.session();
    assert!(matches!(session.execute("COMMIT"), Err(Error::SessionLost)));
    assert!(session.execute_afresh("BEGIN").is_ok());
    assert_eq!(server.requests(LOGIN).len(), 2);
}

#[test]
fn a_query_that_is_given_up_is_cancelled_and_its_session_closed() {
    let context = Context::default();
    let stop = context.stop.clone();
    let server = StandIn::with(move |request, _| {
        if request.uri.path() == "/running" {
            stop.cancel();
        }
        let running = json!({"success": true, "code": "333333", "data": {"getResultUrl": "/running"}});
        (request.uri.path() != LOGIN).then(|| answer(running))
    });
    assert!(matches!(server.open(json!({}), &context).unwrap().execute("CALL slow()"), Err(Error::Abandoned)));
    until("the logout", || server.requests("/session").pop());
    let id = server.requests("/queries/v1/abort-request")[0].json()["requestId"].as_str().unwrap().to_owned();
    assert!(server.requests(QUERY)[0].uri.query().unwrap().contains(&id));
}

fn arrow_chunk() -> Vec<u8> {
    let (epoch, zone): (ArrayRef, ArrayRef) =
        (Arc::new(Int64Array::from(vec![-1_500])), Arc::new(Int32Array::from(vec![1_500])));
    let moment = StructArray::try_from(vec![("epoch", epoch), ("timezone", zone)]).unwrap();
    let columns: [(&str, ArrayRef); 2] = [("PRICE", Arc::new(Int16Array::from(vec![-5]))), ("AT", Arc::new(moment))];
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn chunks_are_fetched_one_at_a_time_and_read_alike_in_either_format() {
    for format in ["json", "arrow"] {
        let server = StandIn::with(move |request, _| match request.uri.path() {
            QUERY => Some(success(json!({
                "rowtype": [{"name": "PRICE", "type": "fixed", "scale": 2},
                    {"name": "AT", "type": "timestamp_tz", "scale": 3}],
                "queryResultFormat": format, "qrmk": "result-key",
                "chunks": vec![json!({"url": format!("http://{}/chunk", request.header("host"))}); 2],
            }))),
            "/chunk" => {
                let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
                packed
                    .write_all(&if format == "json" { br#"["-0.05", "-1.500 1500"]"#.to_vec() } else { arrow_chunk() })
                    .unwrap();
                Some((StatusCode::OK, packed.finish().unwrap()))
            }
            _ => None,
        });
        let mut rows = server.session().execute("SELECT *").unwrap();
        let (row, chunks) = (rows.next().unwrap().unwrap(), server.requests("/chunk"));
        let price = rows.columns[0].value(row[0].as_deref(), &TimeZone::UTC).unwrap();
        assert_eq!(price, Value::Decimal(Box::new("-0.05".parse().unwrap())));
        assert_eq!(rows.columns[1].exact_text(row[1].as_ref().unwrap()).unwrap(), "1970-01-01T00:59:58.5+01:00");
        assert_eq!((chunks.len(), rows.count()), (1, 1));
        assert_eq!(chunks[0].header("x-amz-server-side-encryption-customer-key"), "result-key");
        assert_eq!(chunks[0].header("authorization"), "");
    }
}

#[test]
fn a_file_reaches_each_clouds_store_encrypted_as_the_stage_asks() {
    const CONTENT: &[u8] = b"two blocks of it, and then a bit more";
    for (cloud, key_bytes, path) in [("S3", 16, "/in/f.gz"), ("AZURE", 32, "/127/in/f.gz"), ("GCS", 32, "/127/in/f.gz")]
    {
        let stage_key = vec![7; key_bytes];
        let material = json!({"queryStageMasterKey": STANDARD.encode(&stage_key), "queryId": "q1", "smkId": 12});
        let server = StandIn::with(move |request, _| {
            // A bucket's or an account's name comes first in the host, so "127" makes that this server.
            let host = request.header("host");
            let stage = json!({
                "locationType": cloud, "location": "127/in/", "storageAccount": "127", "region": "eu-west-1",
                "endPoint": if cloud == "GCS" { host } else { &host[4..] },
                "creds": {"AWS_KEY_ID": "id", "AWS_SECRET_KEY": "key", "AWS_TOKEN": "t",
                    "AZURE_SAS_TOKEN": "?sig=t", "GCS_ACCESS_TOKEN": "t"},
            });
            (request.uri.path() == QUERY).then(|| success(json!({"stageInfo": stage, "encryptionMaterial": material})))
        });
        server.session().put("@%T", "f.gz", CONTENT.to_vec()).unwrap();
        let put = server.requests(path).remove(0);
        let (key, iv, description) = if cloud == "S3" {
            assert!(
                put.header("authorization").contains("/eu-west-1/s3/aws4_request")
                    && put.header("x-amz-security-token") == "t"
            );
            assert_eq!(
                put.header("x-amz-content-sha256"),
                hex(&openssl("dgst -sha256 -binary body", &[("body", &put.body)]))
            );
            ["key", "iv", "matdesc"].map(|name| put.header(&format!("x-amz-meta-x-amz-{name}")).to_owned()).into()
        } else {
            assert!(put.uri.query() == Some("sig=t") || put.header("authorization") == "Bearer t");
            let metadata = |name| put.header(&format!("x-{}-meta-{name}", if cloud == "GCS" { "goog" } else { "ms" }));
            let data: Json = serde_json::from_str(metadata("encryptiondata")).unwrap();
            let text = |value: &Json| value.as_str().unwrap().to_owned();
            (
                text(&data["WrappedContentKey"]["EncryptedKey"]),
                text(&data["ContentEncryptionIV"]),
                metadata("matdesc").to_owned(),
            )
        };
        let (bits, [key, iv]) = (key_bytes * 8, [key, iv].map(|text| STANDARD.decode(text).unwrap()));
        let file_key = openssl(&format!("enc -d -aes-{bits}-ecb -K {} -in key", hex(&stage_key)), &[("key", &key)]);
        let decrypt = format!("enc -d -aes-{bits}-cbc -K {} -iv {} -in body", hex(&file_key), hex(&iv));
        assert_eq!(openssl(&decrypt, &[("body", &put.body)]), CONTENT);
        assert_eq!(description, format!(r#"{{"queryId":"q1","smkId":"12","keySize":"{bits}"}}"#));
    }
}
