//! What only shows on the wire: TLS and tokens for Spark, and the parts of Snowflake that its emulator lacks.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::Uri;
use axum::{Json, Router};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;

use crate::guards::{stop, wait_until};
use crate::{Backend, Site, answer, raw};

const ONE: &str = "stages: [{id: it, type: query_origin, settings: {query: SELECT 1 AS one}}]";

#[test]
fn spark_is_reached_over_tls_with_its_token() {
    let (site, runtime) = (Site::on(Backend::Spark), Runtime::new().unwrap());
    let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    #[expect(deprecated, reason = "it is the provider that the product uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let key = PrivatePkcs8KeyDer::from(issued.signing_key.serialize_der()).into();
    let mut config = builder.with_no_client_auth().with_single_cert(vec![issued.cert.der().clone()], key).unwrap();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let (acceptor, listener) = (
        tokio_rustls::TlsAcceptor::from(Arc::new(config)),
        runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap(),
    );
    let url = format!("sc://localhost:{}/;use_ssl=true", listener.local_addr().unwrap().port());
    let spark = site.settings["url"].as_str().unwrap().replace("sc://", "");
    runtime.spawn(async move {
        while let Ok((client, _)) = listener.accept().await {
            let (Ok(mut client), Ok(mut server)) = (acceptor.accept(client).await, TcpStream::connect(&spark).await)
            else {
                continue;
            };
            tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut server).await });
        }
    });
    let preview = |settings| answer(&mut site.command("preview", ONE, settings));
    assert_eq!(preview(json!({"url": url, "ca_certificate": issued.cert.pem()})).code, 0);
    assert!(preview(json!({"url": url})).err.contains("certificate"));
    let refused = preview(json!({"url": url, "ca_certificate": issued.cert.pem(), "token": "wrong"}));
    assert_eq!(refused.json["issues"][0]["field"], "token", "{}", refused.err);
}

#[test]
fn a_stop_frees_the_cores_of_spark() {
    let site = Site::on(Backend::Spark);
    let mark = |name| {
        format!("reflect('org.apache.hadoop.fs.FileUtil', 'symLink', '/dev/null', '{}')", site.path(name).display())
    };
    // Its two tasks take all the cluster's cores for half a minute.
    let slow = format!(
        "SELECT * FROM range(0, 600, 1, 2) WHERE CASE WHEN id = 0 THEN {} WHEN id % 300 = 299 THEN {} \
         ELSE reflect('java.lang.Thread', 'sleep', 100L) END <> ''",
        mark("started"),
        mark("finished")
    );
    let pipeline = format!(
        "stages: [{{id: q, type: query_origin, settings: {}}}, {{id: t, type: trash, inputs: [q]}}]",
        json!({"query": slow})
    );
    let run = site.command("run", &pipeline, Value::Null).spawn().unwrap();
    wait_until("the query ran", || site.path("started").exists());
    assert_eq!(stop(run), "stopped");
    assert_eq!(site.query("SELECT SUM(id) AS n FROM range(4)"), ["6"]);
    assert!(!site.path("finished").exists());
}

#[test]
fn snowflake_gets_a_java_function_and_is_told_to_abort_a_statement_that_is_stopped() {
    let (site, runtime) = (Site::on(Backend::Snowflake), Runtime::new().unwrap());
    let (calls, listener) =
        (Arc::new(Mutex::new(Vec::new())), runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
    let (noted, account) = (calls.clone(), format!("http://{}", listener.local_addr().unwrap()));
    let serve = move |uri: Uri, body: Bytes| {
        let sql = serde_json::from_slice::<Value>(&body).unwrap_or_default()["sqlText"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        noted.lock().unwrap().push(format!("{} {sql}", uri.path()));
        std::future::ready(Json(match uri.path() == "/running" || sql.contains("COUNT(*)") {
            true => json!({"success": true, "code": "333334", "data": {"getResultUrl": "/running"}}),
            false => {
                json!({"success": true, "data": {"token": "t", "masterToken": "m", "rowtype": [{"name": "A", "type": "text"}]}})
            }
        }))
    };
    runtime.spawn(axum::serve(listener, Router::new().fallback(serve)).into_future());
    let function = json!({"name": "f", "language": "java", "arguments": "x DOUBLE", "returns": "DOUBLE", "handler": "A.f", "body": "class A { 'x' }"});
    let pipeline = format!("stages:{}\n- {{id: t, type: trash, inputs: [read]}}", raw("read", "a / 1"));
    let run = site.command("run", &pipeline, json!({"account": account, "functions": [function]})).spawn().unwrap();
    let has = |start: &str| calls.lock().unwrap().iter().any(|call: &String| call.starts_with(start));
    wait_until("the statement was polled", || has("/running"));
    assert_eq!(stop(run), "stopped");
    assert!(has("/queries/v1/abort-request WITH") && calls.lock().unwrap().last().unwrap() == "/session ");
    let defined = "FUNCTION f(x DOUBLE) RETURNS DOUBLE LANGUAGE JAVA HANDLER = 'A.f' AS 'class A { ''x'' }'";
    assert!(has(&format!("/queries/v1/query-request CREATE OR REPLACE TEMPORARY {defined}")));
}
