tests:
- name: An address is tidied, and kept once
  input:
    raw: |
      email,country
      Sales@Example.com ,PT
      office@example.org,NO
      sales@example.com,KE
  expect:
    write:
    - {email: sales@example.com, country: Portugal}
    - {email: office@example.org, country: Norway}
    once.duplicate: 1
- name: A row with no address is rejected
  input:
    records:
    - {email: none given, country: KE}
  expect:
    write: []
    write_errors:
    - {email: none given, country: KE}
  errors:
  - {stage: tidy, code: COMMON_0001}
