// Kubernetes' rules for names.

/** RFC 1123's label. */
export const NAMESPACE_NAME = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** RFC 1123's subdomain, but for its limit of 253 characters: the name of any custom resource. */
export const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

/** RFC 1035's label, which starts with a letter: the name of a Service, a plural or a version. */
export const DNS_LABEL = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** Short enough that the names of the operator's Services, which start with it, fit in 63 characters. */
export const OPERATOR_NAME = /^[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/;
