// Has Renovate push its branches to a repository on this disk. It runs Renovate's own steps, bar those that need a
// forge. usage: node renovate.mjs RENOVATE_PACKAGE REPOSITORY WORK_FOLDER SETTINGS_JSON
// It prints each branch's name, with whether Renovate would merge it.
import { mkdirSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [renovate, repository, work, settings] = process.argv.slice(2);
const load = (path) => import(pathToFileURL(`${renovate}/dist/${path}.js`));

await (await load("logger/index")).init();
(await load("proxy")).bootstrap();
const { GlobalConfig } = await load("config/global");
const { getConfig } = await load("config/defaults");
const { mergeChildConfig } = await load("config/utils");
const { resolveConfigPresets } = await load("config/presets/index");
const { migrateAndValidate } = await load("config/migrate-validate");
const { setPlatformApi } = await load("modules/platform/index");
const { scm, setPlatformScmApi } = await load("modules/platform/scm");
const { extract, lookup } = await load("workers/repository/process/extract-update");
const { getUpdatedPackageFiles } = await load("workers/repository/update/branch/get-updated");
const git = await load("util/git/index");
const hostRules = await load("util/host-rules");

const { recipe, packageRules, token } = JSON.parse(settings);
const { errors, warnings, ...read } = await migrateAndValidate({ errors: [], warnings: [] }, recipe);
if (errors.length || warnings.length) throw new Error(JSON.stringify([...errors, ...warnings]));

const localDir = `${work}/clone`;
mkdirSync(localDir, { recursive: true });
const forLoopback = { internalHostAccess: "allow", githubTokenWarn: false };
GlobalConfig.set({ platform: "gitlab", localDir, cacheDir: `${work}/cache`, ...forLoopback });
setPlatformApi("local");
setPlatformScmApi("gitlab"); // which is plain git
(await load("util/cache/memory/index")).init();
hostRules.add({ matchHost: "127.0.0.1", token }, { trusted: true });
await git.initRepo({ url: repository, defaultBranch: "main", fullClone: true });
git.setUserRepoConfig({ gitAuthor: "Renovate <renovate@example.com>" });
await git.syncGit();

let config = mergeChildConfig(getConfig(), (await resolveConfigPresets(read)).config);
config = mergeChildConfig(config, { packageRules, baseBranch: "main", semanticCommits: "disabled" });
Object.assign(config, { errors: [], warnings: [] });
const { branches } = await lookup(config, await extract(config));
const made = {};
for (const branch of branches) {
  await scm.checkoutBranch("main");
  const updated = await getUpdatedPackageFiles({ ...branch, baseBranch: "main" });
  if (updated.artifactErrors.length) throw new Error(JSON.stringify(updated.artifactErrors));
  const files = [...updated.updatedPackageFiles, ...updated.updatedArtifacts];
  await scm.commitAndPush({ branchName: branch.branchName, files, message: branch.commitMessage });
  made[branch.branchName] = branch.automerge;
}
console.log(JSON.stringify(made));
