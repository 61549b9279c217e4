//! StreamSets' settings.

use millrace_model::Pipeline;
use millrace_stage::{Json, json};

use crate::bucket::Bucket;
use crate::sftp::Site;
use crate::{bench, ids, into_sink, lines, merged};

const S3_ORIGIN: &str = "origin_s3_AmazonS3DSource";
const S3_DESTINATION: &str = "destination_s3_AmazonS3DTarget";
const SFTP: &str = "origin_remote_RemoteDownloadDSource";

/// `~` stands for the prefix of the stage's bean.
fn instance(kind: &str, settings: Json) -> Json {
    let bean = match kind {
        S3_ORIGIN => "s3ConfigBean.",
        SFTP => "conf.",
        _ => "s3TargetConfigBean.",
    };
    let pairs = merged(settings, Json::Null).into_iter();
    let pairs: Vec<_> = pairs.map(|(name, value)| json!({"name": name.replace('~', bean), "value": value})).collect();
    let (inputs, outputs) = if kind.starts_with("origin") { (vec![], vec!["lane"]) } else { (vec!["lane"], vec![]) };
    json!({"instanceName": kind, "stageName": format!("com_streamsets_pipeline_stage_{kind}"), "stageVersion": "12",
           "configuration": pairs, "inputLanes": inputs, "outputLanes": outputs})
}

fn import(stages: &[Json], error_stage: &Json) -> Pipeline {
    let config = json!({"title": "x", "configuration": [], "stages": stages, "errorStage": error_stage});
    bench().import(json!({"pipelineConfig": config}).to_string().as_bytes())
}

/// Its settings, and the features that block it.
fn translated(kind: &str, settings: Json) -> (Json, Vec<String>) {
    let stage = import(&[instance(kind, settings)], &Json::Null).stages.remove(0);
    (stage.settings.into(), stage.unsupported.into_iter().filter(|it| !it.harmless).map(|it| it.feature).collect())
}

#[test]
fn an_older_export_runs_from_bucket_to_bucket_with_its_errors_in_a_third_place() {
    let (bucket, bench) = (Bucket::new(), bench());
    let login = |more| {
        let login = json!({
            "~s3Config.awsConfig.awsAccessKeyId": "test", "~s3Config.awsConfig.awsSecretAccessKey": "testtest",
            "~s3Config.region": "OTHER", "~s3Config.endpoint": bucket.login()["endpoint"],
        });
        Json::from(merged(login, more))
    };
    let origin = login(json!({
        "~s3Config.bucket": format!("{}/top", bucket.name), "~s3Config.commonPrefix": "/in", "dataFormat": "JSON",
        "~s3FileConfig.prefixPattern": "**/*.json", "~postProcessingConfig.postProcessing": "ARCHIVE",
        "~postProcessingConfig.postProcessPrefix": "done",
    }));
    let destination = login(json!({
        "~s3Config.bucketTemplate": bucket.name, "~s3Config.commonPrefix": "out", "~fileNameSuffix": "txt",
        "~dataFormat": "TEXT", "~dataGeneratorFormatConfig.textRecordSeparator": ";",
    }));
    let errors = login(json!({"~s3Config.bucketTemplate": bucket.name, "~s3Config.commonPrefix": "refused"}));
    let stages = [instance(S3_ORIGIN, origin), instance(S3_DESTINATION, destination)];
    bucket.put("top/in/deep/a.json", lines(0..1, "pen") + "{nonsense\n");
    bench.run(&import(&stages, &instance("destination_s3_ToErrorAmazonS3DTarget", errors)));

    let [archived, written, _] = &bucket.keys()[..] else { panic!("{:?}", bucket.keys()) };
    assert!(archived == "done/a.json" && written.starts_with("out/sdc-") && written.ends_with(".txt"));
    assert_eq!(bucket.text(written), "pen;");
    let reading = crate::bench();
    reading.run(&into_sink(bucket.origin(json!({"folder": "refused", "format": "sdc_json"}))));
    assert_eq!(reading.sink.records()[0].header.error().unwrap().stage, S3_ORIGIN);
}

#[test]
fn the_hosts_credentials_are_used_only_where_the_export_asks_for_them() {
    let credentials = |settings| translated(S3_ORIGIN, settings).0["credentials"].clone();
    assert_eq!(credentials(json!({"~s3Config.awsConfig.awsAccessKeyId": ""})), Json::Null);
    assert_eq!(credentials(json!({"~s3Config.connection.awsConfig.credentialMode": "WITH_IAM_ROLES"})), "host");
}

#[test]
fn a_newer_destination_keeps_its_settings_and_reports_what_cannot_be_honoured() {
    let theirs = json!({
        "~s3Config.connection.useRegion": true, "~s3Config.connection.region": "EU_WEST_1", "~compress": true,
        "~s3Config.s3ACLType": "BUCKET_OWNER_FULL_CONTROL", "~sseConfig.useSSE": true, "~sseConfig.encryption": "KMS",
        "~sseConfig.kmsKeyId": "${key}", "~sseConfig.encryptionContext": [{}], "~addTags": true,
        "dataFormat": "SDC_JSON",
        "~tags": [{"key": "a", "value": "b"}], "~partitionTemplate": "${YYYY()}",
        "~timeDriverTemplate": "${time:now()}",
    });
    let (ours, blockers) = translated(S3_DESTINATION, theirs);
    let expected = json!({
        "region": "eu-west-1", "partition": "${YYYY()}", "prefix": "sdc", "suffix": "", "time_zone": "UTC",
        "encryption": "kms", "kms_key": "${key}", "acl": "bucket_owner_full_control",
        "tags": [{"key": "a", "value": "b"}],
        "format": "sdc_json", "compression": "gzip",
    });
    assert_eq!((ours, blockers), (expected, vec![]));

    let theirs = json!({"~s3Config.delimiter": ":", "~s3Config.connection.proxyConfig.useProxy": true});
    assert_eq!(translated(S3_DESTINATION, theirs).1.len(), 2);
    let theirs = json!({"~s3Config.connectionSelection": "12:org", "~s3Config.connection.region": "EU_WEST_1"});
    let ours = translated(S3_DESTINATION, theirs).0;
    assert_eq!((&ours["connection"], &ours["region"]), (&json!("12:org"), &Json::Null));
}

#[test]
fn an_sftp_export_runs_and_an_ftp_one_is_reported() {
    let (site, bench) = (Site::new(), bench());
    site.put("sub/a.json", lines(0..2, ""));
    let theirs = json!({
        "~remoteConfig.connection.remoteAddress": site.login()["url"], "~dataFormat": "JSON", "~filePattern": "*.json",
        "~remoteConfig.connection.credentials.auth": "PASSWORD",
        "~remoteConfig.connection.credentials.username": "trial",
        "~remoteConfig.connection.credentials.password": site.login()["password"], "~processSubDirectories": true,
        "~remoteConfig.connection.credentials.strictHostChecking": false,
    });
    bench.run(&into_sink(millrace_trials::stage("sftp_origin", translated(SFTP, theirs).0)));
    assert_eq!(ids(&bench), [0, 1]);

    let theirs = json!({
        "~remoteConfig.remoteAddress": "ftps://files.example.com", "~postProcessing": "ARCHIVE", "~archiveDir": "/old",
    });
    let (ours, blockers) = translated(SFTP, theirs);
    assert_eq!(blockers, ["FTP and FTPS"]);
    assert_eq!((&ours["archive_folder"], &ours["check_host_key"]), (&json!("./old"), &Json::Null));
}
