set -eu
: "$REQUEST_LOG" # without the mirror there is nothing to run

# init DIRECTORY DELAYS
init() {
  mkdir "$1"
  cp providers.hcl "$1/main.tf"
  printf 'provider_installation {\n  network_mirror { url = "https://mirror.example.com/%s/" }\n}\n' "$2" > "$1.tfrc"
  TF_CLI_CONFIG_FILE=$PWD/$1.tfrc "$TERRAFORM" -chdir="$1" init
}

# The second starts once the first has begun a download that takes over a minute.
init first a.zip=75 > first.log 2>&1 &
until grep -q '/a\.zip?' "$REQUEST_LOG"; do
  kill -0 $!
  sleep 0.1
done
init second none
