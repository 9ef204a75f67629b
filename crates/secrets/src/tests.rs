use serde_json::json;

use super::*;

/// In each case, what stands between `‹` and `›` is masked, and all else stays.
#[track_caller]
fn check(syntax: Syntax, cases: &[&str]) {
    let wrong = Vec::from_iter(cases.iter().filter_map(|case| {
        let parts = case.split(['‹', '›']).enumerate();
        let expected: String =
            parts.map(|(at, part)| if at % 2 == 1 { PLACEHOLDER } else { part }).collect();
        let masked = mask(&case.replace(['‹', '›'], ""), syntax).into_owned();
        (masked != expected).then(|| format!("{case}\n  gave {masked}"))
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Made here, so that this file holds nothing that a scanner would report.
fn generated(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| random.alphanumeric()).collect()
}

#[test]
fn a_literal_is_judged_by_its_name() {
    check(
        Syntax::Code,
        &[
            r#"const apiKey string = "‹opensesame›""#,
            r#"const API_KEY: &str = "‹opensesame›";"#,
            r#"SECRET_KEY: Final[str] = b"‹opensesame›""#,
            r#"#define WIFI_PASSWORD "‹opensesame›""#,
            r#"char password[] = "‹opensesame›";"#,
            r#"const key = env.JWT_SECRET || "‹opensesame›";"#,
            r#"secret = ENV["X"] ?? "‹opensesame›""#,
            r#"PASSWORD_PROD = getenv("DB_PASSWORD", "‹opensesame›")"#,
            r#"source.setPassword("‹opensesame›");"#,
            r#"props.put("password", "‹opensesame›");"#,
            r#"public string Password { get; set; } = "‹opensesame›";"#,
            r#"var jwtSecret = []byte("‹opensesame›")"#,
            r#"let password = String::from("‹opensesame›");"#,
            r#"config["db_pass"] = '‹opensesame›'"#,
            r#"['password' => '‹correct horse battery›', 'user' => 'root']"#,
            "val password =\n    \"‹opensesame›\"",
            r#"if password == "‹opensesame›": go()"#,
            r#"getConnection(url, "root", "‹hunter2x›")"#,
            r#"get(url, auth=("admin", "‹hunter2x›"))"#,
            r#"STRIPE_KEY = "‹opensesame2031x›""#,
            r#"s = "{\"password\": \"‹opensesame›\"}""#,
            r#"s = "Server=db;User Id=sa;Password=‹open sesame›;Pooling=true""#,
            r#"s = "postgres://app:‹p%40ss›@db/x"; t = "app:‹hunter›@tcp(db)/x""#,
        ],
    );
}

#[test]
fn labels_and_code_stay() {
    check(
        Syntax::Code,
        &[
            r#"print("password: " + u.read_pw() + "!")"#,
            "password = read(); token = 'identifier'; key = 'user_preferences'",
            "password: String!\npassword = crypt($1, salt)",
            "{ credentials: 'same-origin', forgotPassword: '/forgot', RESET_PASSWORD: 'RESET_PASSWORD' }",
            "show ? 'password' : 'text-input'; fields = ['password', 'username']",
            r#"password = request.POST["new_password1"]; secret = os.environ["APP_SECRET"]"#,
            r#"password = Field(label="Choose one", help_text="At least 8")"#,
            r#"PASSWORD_FIELD = "passwd"; password: "Enter your password""#,
            r#"api_key = f"{prefix}-{rest}"; url = f"redis://u:{password}@host""#,
            r#"CACHE_KEY = "user:profile:2031:v2"; next_page_token = "CiAKGjBpNDd2Nmp2Zml2""#,
            "s.startsWith('-----BEGIN PRIVATE KEY-----'); between(); s.endsWith('-----END')",
            r#"digest = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08""#,
        ],
    );
}

#[test]
fn config_values_need_no_quotes() {
    check(
        Syntax::Config,
        &[
            "db:\n  password: ‹opensesame› # prod\n  port: 1",
            r#"{"apiKey": "‹opensesame›", "n": 1}"#,
            "AUTH_TOKEN=‹opensesame›\nspring.datasource.password=‹two words›",
            "db_pwd: ‹opensesame›\npass: ‹opensesame›\nbypass: everything",
            "<password>‹opensesame›</password>",
            r#"<db user="root" password="‹opensesame›" host="db-01.internal"/>"#,
            r#"<add key="ApiKey" value="‹opensesame›" />"#,
            "<key>ApiKey</key>\n<string>‹opensesame›</string>",
            "variable \"db_password\" {\n  type = string\n  default = \"‹opensesame›\"\n}",
            "ENV DB_PASSWORD ‹opensesame›\nrequirepass ‹opensesame›",
            "- name: DB_PASSWORD\n  value: ‹opensesame›",
            "user:\n  client-key-data: ‹b3BlbnNlc2FtZQ==›",
            "password: ${DB_PASSWORD}\nsecret: ${S:‹opensesame›}\npwd: ${{ secrets.X }}",
            "id-token: write\nmax_token: 512\npassword = var.db_password",
            "secret:\n  name: shared\nsecrets:\n  - database",
            "secret: |\n  ‹line-one›\n  ‹line-two›\nport: 1",
        ],
    );
}

#[test]
fn shell_sql_and_prose_keep_their_meaning() {
    check(
        Syntax::Prose,
        &[
            "export PGPASSWORD=‹opensesame›; login",
            "tool --password ‹opensesame› --verbose",
            "mysql -u root -p‹opensesame› shop; curl -u admin:‹opensesame› host",
            "CREATE USER a WITH PASSWORD '‹opensesame›'; CREATE USER b IDENTIFIED BY '‹opensesame›';",
            "The password is ‹hunter2x›. The password is stored elsewhere.",
            "Authorization: Bearer ‹abc123def456ghi›",
            r#"TOKEN=$(fetch); password=$1; secret="$(fetch "$1")""#,
            "Each token: a word. def login(password: str) -> bool: token = lexer.next()",
        ],
    );
}

#[test]
fn tokens_show_by_their_shape() {
    let jwt = format!("eyJ{}.eyJ{}.{}", generated(30), generated(41), generated(43));
    let prefixes = ["glpat-", "hf_", "ghp_", "sk-proj-", "unheard_of_"];
    for token in prefixes.map(|prefix| format!("{prefix}{}", generated(36))).iter().chain([&jwt]) {
        check(Syntax::Code, &[&format!("use(\"‹{token}›\")")]);
    }
    let random = generated(40);
    check(Syntax::Code, &[&format!("x = \"‹{random}›\"\nchecksum = \"{random}\"")]);
}

#[test]
fn a_private_key_keeps_its_lines_and_quotes() {
    let (label, line) = ("RSA PRIVATE KEY-----", generated(64));
    check(
        Syntax::Code,
        &[
            &format!("-----BEGIN {label}\n‹{line}›\n‹AbC=›\n-----END {label}\nnext"),
            &format!(
                "k = \"-----BEGIN {label}\\n\" +\n  \"‹{line}›\\n\" +\n  \"-----END {label}\""
            ),
        ],
    );
}

#[test]
fn json_stays_json() {
    let data = json!({ "password": "open\"sesame", "page_token": "CiAKGjBpNDd2Nmp2", "n": [1] });
    let masked = json!({ "password": PLACEHOLDER, "page_token": "CiAKGjBpNDd2Nmp2", "n": [1] });
    assert_eq!(mask_json(data.clone()), masked);
    assert_eq!(mask_json(data.to_string().into()), json!(masked.to_string()));
}

#[test]
fn any_text_keeps_its_lines() {
    let pieces =
        "password|key|Token|login|=|:| |\n|\"|'|\\|(|)|,|é|>|</|${|}|-|a1b2c3d4|://|@|value|#|;|`";
    let (pieces, mut random) = (Vec::from_iter(pieces.split('|')), fastrand::Rng::with_seed(1));
    for _ in 0..20_000 {
        let text: String =
            (0..random.u8(..16)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for syntax in [Syntax::Code, Syntax::Prose, Syntax::Config] {
            assert_eq!(mask(&text, syntax).lines().count(), text.lines().count(), "{text:?}");
        }
    }
}

#[test]
fn a_password_is_found_by_its_place() {
    check(
        Syntax::Code,
        &[
            r#"new Db("shop", "root", "‹Rangers19ever›")"#,
            r#"cy.get('#password').type('‹Stage!Door7›')"#,
            r#"server.login("me@example.com", "‹qwhzkrtplm›")"#,
            "INSERT INTO users (name, password)\nVALUES ('ann', '‹Arsenal1886›');",
        ],
    );
    check(Syntax::Prose, &["| User | Password |\n|---|---|\n| ops | ‹Open5esame!› |\n"]);
}

#[test]
fn names_and_prose_near_a_secrets_name_stay() {
    check(
        Syntax::Code,
        &[
            r#"dependencies = [("auth", "0002_alter_user_name")]"#,
            r#"PASSWORD_HASHERS = ["shop.auth.hashers.PBKDF2SHA1Hasher"]"#,
            "# Arguments to pass to `pandas.cut`, identified by 'handle'.",
            r#"const key = "0123456789abcdefghijklmnopqrstuvwxyz"[i];"#,
        ],
    );
    check(Syntax::Config, &["# Password validation\n"]);
}
