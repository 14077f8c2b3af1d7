#include "api/aclnn/rules.h"

#include "device/chip_rules.h"

// The pages give bfloat16 to the same lines for every operator, and every program casts.
static const char BF16_SOURCE[] =
    "https://www.hiascend.com/document/detail/zh/CANNCommunityEdition/83RC1alpha001/API/aolapi/"
    "context/aclnnCast.md";

static bl_chip_rule rule_on(const bl_rule_scope *scope, const bl_soc *soc, const char *subject) {
  return (bl_chip_rule){
      .subject = subject,
      .evidence = scope->firm_lines >> soc->line & 1 ? BL_EVIDENCE_FIRM : BL_EVIDENCE_WEAK,
      .refusal = BL_UNSUPPORTED,
      .source = scope->source,
  };
}

bl_status bl_rules_check_presence(const bl_operator *op, const bl_soc *soc) {
  // No operator's page lists the original 310, so the tables do not know that line.
  if (!bl_rule_holds_on(&op->absence, soc) && soc->line != BL_LINE_310) return BL_OK;
  const bl_chip_rule rule = rule_on(&op->absence, soc, "chip");
  return bl_chip_rule_broken(
      &rule, "%s products (here %s) %s this operator", bl_product_line_name(soc->line), soc->name,
      rule.evidence == BL_EVIDENCE_FIRM ? "do not have" : "are not among those listed for");
}

static bl_trait_set lowest(bl_trait_set values) { return values & -values; }

// The first of a rule's parameters with a value that it may not have.
typedef struct {
  const char *name;  // NULL if there is none
  bl_trait_set value;
  bl_trait_set allowed;
  const char *model;  // for parameters that must agree: where the allowed value is
  bool is_disputed;
} breach;

// A value that no release allows takes precedence over a disputed one.
static breach find_breach(const bl_operator *op, const bl_trait_rule *rule,
                          const bl_traits traits[]) {
  breach found = {.allowed = rule->allowed};
  for (uint64_t rest = rule->parameters; rest; rest &= rest - 1) {
    const int index = __builtin_ctzll(rest);
    const char *name = op->parameters[index].name;
    const bl_trait_set values = traits[index].of[rule->trait];
    if (rule->must_agree && !found.allowed) {
      found.allowed = lowest(values);
      found.model = name;
    }
    const bl_trait_set unlisted = values & ~found.allowed, refused = unlisted & ~rule->disputed;
    if (!unlisted || (found.name && !refused)) continue;
    found.name = name;
    found.value = lowest(refused ? refused : unlisted);
    found.is_disputed = !refused;
    if (refused) break;
  }
  return found;
}

static bl_status report_breach(const bl_chip_rule *rule, const bl_soc *soc, bl_trait trait,
                               const breach *found) {
  if (!bl_chip_rule_is_heard(rule)) return BL_OK;
  const bl_trait_text value = bl_trait_describe(trait, found->value);
  const bl_trait_text allowed = bl_trait_describe(trait, found->allowed);
  const char *model = found->model == found->name ? "another member" : found->model;
  return bl_chip_rule_broken(rule, "%s has %s %s; on %s it must be %s%s%s", found->name,
                             bl_trait_name(trait), value.text, soc->name, allowed.text,
                             model ? ", like " : "", model ? model : "");
}

static bl_status check_bf16(const bl_operator *op, const bl_soc *soc, const bl_traits traits[]) {
  for (int i = 0; !soc->has_bf16 && i < op->parameter_count; i++) {
    if (!(traits[i].of[BL_TRAIT_DTYPE] >> BL_BF16 & 1)) continue;
    const char *name = op->parameters[i].name;
    const bl_chip_rule rule = {NULL, name, BL_EVIDENCE_FIRM, BL_UNSUPPORTED, BF16_SOURCE};
    return bl_chip_rule_broken(
        &rule, "%s has dtype ACL_BF16; on %s it must be another, as only A2 and A3 chips have that",
        name, soc->name);
  }
  return BL_OK;
}

bl_status bl_rules_check_traits(const bl_operator *op, const bl_soc *soc,
                                const bl_traits traits[]) {
  // One wrong dtype often breaks the rules of several arguments, and one warning is enough.
  bool has_warned = false;
  for (int i = 0; i < op->rule_count; i++) {
    const bl_trait_rule *stated = &op->rules[i];
    if (!bl_rule_holds_on(&stated->scope, soc)) continue;
    const breach found = find_breach(op, stated, traits);
    if (!found.name) continue;
    bl_chip_rule rule = rule_on(&stated->scope, soc, found.name);
    if (found.is_disputed) rule.evidence = BL_EVIDENCE_WEAK;
    if (rule.evidence == BL_EVIDENCE_FIRM) return report_breach(&rule, soc, stated->trait, &found);
    if (!has_warned) BL_TRY(report_breach(&rule, soc, stated->trait, &found));
    has_warned = true;
  }
  return check_bf16(op, soc, traits);
}

bl_status bl_rules_break_limit(const bl_limit *limit, const bl_soc *soc, const char *arguments) {
  const bl_chip_rule rule = rule_on(&limit->scope, soc, limit->requirement);
  return bl_chip_rule_broken(&rule, "%s; on %s %s", arguments, soc->name, limit->requirement);
}
