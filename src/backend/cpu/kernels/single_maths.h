#define m_exp SLEEF(exp, u10)
#define m_log SLEEF(log, u35)
#define m_tanh SLEEF(tanh, u10)
#define m_erf SLEEF(erf, u10)
